"""How a problem declares its own options, and the details of its answers.

Validation, OpenAPI, the query string, the library's keywords, the command's flags and the page's fields all follow
from these declarations. The client imports them, so they import nothing heavy. Solving and training need no pydantic,
so the other modules of a problem import them only for type checking.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from types import NoneType
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, WithJsonSchema
from pydantic.fields import FieldInfo

from greedyq.problems.formats import either, formats_by_problem

Label = int | str  # in an option
# In a response, a Python caller gets its own labels back, which can be of any type.
LABEL_SCHEMA = {"anyOf": [{"type": "integer"}, {"type": "string"}]}
Node = Annotated[Any, WithJsonSchema(LABEL_SCHEMA), "node"]
Element = Annotated[Any, WithJsonSchema(LABEL_SCHEMA), "element"]  # of a set, which may share a name with a set


def number(value: float) -> int | float:
    """Convert a whole float to an int, so that JSON shows 7 instead of 7.0."""
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


Number = Annotated[int | float, AfterValidator(number)]
Use = Literal["interim", "alternative", "evaluation"]  # the answers besides a job's best that can have details


@dataclass(frozen=True)
class Control:
    """How the page and the command offer an option."""

    label: str
    empty: str = ""  # what leaving it empty means
    usual: bool = False  # for a Boolean: what leaving it out means
    flag: str | None = None  # for a Boolean: the command's flag for the other value, if not `--NAME`
    needs: str | None = None  # a Boolean option; the page shows this one only while that has its other value


def option(description: str, control: Control, required: bool = False, **constraints: Any) -> Any:
    """A field of `Options`. The constraints are those of `pydantic.Field`."""
    field: Any = Field(... if required else None, description=description, **constraints)
    field.metadata.append(control)
    return field


def detail(description: str, also_in: tuple[Use, ...] = ()) -> Any:
    """A field of `Details`. A response leaves it out when it is null."""
    field: Any = Field(None, description=description, exclude_if=lambda value: value is None)
    field.metadata.append(frozenset(also_in))
    return field


class LazyModel(BaseModel):
    """Builds its validator when it is first used, since a short command uses few of the models that it imports."""

    model_config = ConfigDict(defer_build=True)

    @classmethod
    def build_all(cls) -> None:
        """Build every subclass's validator now."""
        for subclass in cls.__subclasses__():
            subclass.model_rebuild()
            subclass.build_all()


class Options(LazyModel):
    """The options of a request that belong to its problem. Problems that share a name must give it one type."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def named_nodes(self) -> Iterator[Label]:
        """Every label that an option gives as a node or in a list of nodes."""
        for name, value in self:
            if value is None:
                continue
            if own_options()[name].kind == "node":
                yield value
            elif own_options()[name].kind == "list":
                yield from value

    def fixed_labels(self) -> dict[str, list[Label]]:
        """The fields of a `Fixed`, as labels. Empty if no node is fixed."""
        return {}

    def most_chosen(self) -> float:
        """How many nodes of weight 1 and without edges an optimum may need, besides one."""
        return 0


class Details(LazyModel):
    """What an answer has besides its solution. `Problem.details` computes it, and the methods here present it."""

    def accuracy(self) -> str | None:
        """What to print beside an objective that is an estimate, in place of its bound."""
        return None

    def remarks(self) -> dict[str, list[Any]]:
        """The lists to print below the solution, by their headings."""
        return {}

    def columns(self, rows: int) -> dict[str, list[Any]]:
        """What to add to the solution's table, which has this many rows."""
        return {}

    def further_rows(self) -> list[dict[str, Any]]:
        """What to add below the solution's table. Each row has its cells by column, which may be a new one."""
        return []

    def paths(self) -> list[list[Node]] | None:
        """The lines to draw, if they are not just those from each stop to the next."""
        return None


class OwnOption(NamedTuple):
    """An option, with the problems that take it."""

    field: FieldInfo  # as the first of them declares it
    problems: list[str]

    @property
    def control(self) -> Control:
        return next(item for item in self.field.metadata if isinstance(item, Control))

    @property
    def description(self) -> str:
        return f"For {either(self.problems)}. {self.field.description}"

    @property
    def kind(self) -> Literal["node", "list", "flag", "integer", "number", "json"]:
        """What kind of value it takes. A `list` is of nodes, and `json` is anything that the others are not."""
        annotation = self.field.annotation
        types = frozenset(get_args(annotation)) - {NoneType} if NoneType in get_args(annotation) else {annotation}
        for kind, expected in _TYPES_BY_KIND.items():
            if types == expected:
                return kind
        return "json"


_TYPES_BY_KIND: dict[Any, set[Any]] = {
    "node": {int, str},
    "list": {list[Label]},
    "flag": {bool},
    "integer": {int},
    "number": {float},
}


@cache
def own_options() -> dict[str, OwnOption]:
    """The options of all problems, by name."""
    found: dict[str, OwnOption] = {}
    for problem, formats in formats_by_problem().items():
        for name, field in formats.load("options").model_fields.items():
            found.setdefault(name, OwnOption(field, [])).problems.append(problem)
    return found


@cache
def detail_fields(use: Use | None = None) -> dict[str, FieldInfo]:
    """The details of all problems by name, or with `use` those that such an answer has."""
    return {
        name: field
        for formats in formats_by_problem().values()
        for name, field in formats.load("details").model_fields.items()
        if use is None or any(isinstance(item, frozenset) and use in item for item in field.metadata)
    }
