"""The options and details of the problems that divide a graph into groups."""

import csv
from typing import Any

from pydantic import Field, field_validator

from greedyq.problems.errors import quoted
from greedyq.problems.limits import LARGEST_NUMBER
from greedyq.problems.schema import Control, Details, Label, LazyModel, Number, Options, detail, option

_MAX_GROUPS = 10**9
# A first row with one of each of these is a header.
_NODE_HEADINGS = {"node", "label", "id", "name", "exam", "course", "subject", "module", "session", "talk", "meeting"}
_GROUP_HEADINGS = {"group", "name", "slot", "day", "time", "period", "colour", "color", "community", "shard", "part"}


def groups_option(required: bool) -> Any:
    description = "The number of groups. There are at most this many, and for communities exactly this many."
    return option(description, Control("Number of groups"), required, ge=1, le=_MAX_GROUPS)


def max_size_option() -> Any:
    description = "The most nodes in a group or, with node weights, the most weight."
    return option(description, Control("Largest group"), gt=0, le=LARGEST_NUMBER)


class GroupOptions(Options):
    fixed: dict[Label, Label] | None = option(
        "A map from a node to a group's name, or a table with those two columns. Nodes with the same name stay "
        "together, and those with different names apart.",
        Control("Fixed to a group", "None. A node and a group on each line"),
    )

    @field_validator("fixed", mode="before")
    @classmethod
    def _from_table(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = _rows_of(value)
        if isinstance(value, dict) and any(isinstance(name, list | dict) for name in value.values()):
            raise ValueError("map each node to its group's name, and not each group to its nodes")
        if not isinstance(value, list):
            return value
        names: dict[Label, Any] = {}
        for number, row in enumerate(value, 1):
            cells = list(row.values()) if isinstance(row, dict) else row
            if not isinstance(cells, list) or len(cells) != 2 or not isinstance(cells[0], int | str):
                raise ValueError(f"row {number} must have a node and then a group's name, but is {quoted(row)}")
            if cells[1] != cells[1]:  # NaN, a data frame's empty cell
                continue
            if names.setdefault(*cells) != cells[1]:
                raise ValueError(f"{quoted(cells[0])} is fixed to two groups")
        return names


def _rows_of(text: str) -> list[list[str]]:
    """The rows of a pasted table, without a header and without those that name no group."""
    lines = text.strip().splitlines()
    delimiter = next((mark for mark in "\t;," if all(mark in line for line in lines if line.strip())), ",")
    try:
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)]
    except csv.Error as error:
        raise ValueError(str(error)) from error
    first = [cell.casefold() for cell in rows[0]] if rows else []
    if len(first) == 2 and first[0] in _NODE_HEADINGS and first[1] in _GROUP_HEADINGS:
        del rows[0]
    return [row for row in rows if any(row) and row[1:] != [""]]


class Group(LazyModel):
    """One group of the solution."""

    name: Label | None = Field(None, description="The name that `fixed` gives it, if any.")
    size: int = Field(description="The number of its nodes.")
    node_weight: Number = Field(description="The weight of its nodes.")
    weight_inside: Number = Field(description="The weight of the edges that have both ends in it.")


class GroupDetails(Details):
    groups: list[Group] | None = detail("For up to 20,000 groups: each one's figures, in the order of `solution`.")

    def remarks(self) -> dict[str, list[Any]]:
        if not self.groups:
            return {}
        lists: dict[str, list[Any]] = {"Sizes": [group.size for group in self.groups]}
        if any(group.node_weight != group.size for group in self.groups):
            lists["Node weights"] = [f"{group.node_weight:.6g}" for group in self.groups]
        if any(group.weight_inside for group in self.groups):
            lists["Weights inside"] = [f"{group.weight_inside:.6g}" for group in self.groups]
        return lists

    def columns(self, rows: int) -> dict[str, list[Any]]:
        if not self.groups or all(group.name is None for group in self.groups):
            return {}
        return {"name": ["" if group.name is None else group.name for group in self.groups for _ in range(group.size)]}
