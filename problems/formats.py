"""The inputs and outputs that each problem supports. This module imports no numba, so the client starts quickly."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any, Literal, NamedTuple

from greedyq import problems
from greedyq.problems.errors import InputError


class Formats(NamedTuple):
    """What a problem reads and writes. Each declares this as `FORMATS` in the `__init__.py` of its folder."""

    takes_edge_weights: bool = True  # whether the readers look for a column or attribute of edge weights
    takes_node_weights: bool = False  # whether the problem uses node weights
    takes_places: bool = False  # whether it accepts points and cost matrices as well as edges
    takes_sets: bool = False  # whether it accepts sets
    takes_direction: bool = False  # whether an edge may run one way only
    takes_orders: bool = False  # whether places have demands, time windows and service times
    takes_terms: bool = False  # whether every edge and every entry of a matrix, diagonal included, is a term to add
    takes_probabilities: bool = False  # whether the edge weights are probabilities
    takes_values: bool = False  # whether the elements of sets have values
    or_graph: bool = False  # with `takes_sets`: whether an input that does not hold sets may be a graph
    set_verb: str = "covers"  # what a set does with its elements, in a sentence about the input
    # For a role such as "set", further words that give it to a table's column, as its name or a part of that.
    role_words: tuple[tuple[str, tuple[str, ...]], ...] = ()
    # These name objects as "module:name" within this package, which are imported on first use.
    options: str = "schema:Options"
    answer_kind: str = "answers:Subset"
    details: str = "schema:Details"
    # For each extension of a solution file that is the problem's own, a function from an ended job to the file's text.
    writers: tuple[tuple[str, str], ...] = ()

    def load(self, part: Literal["options", "answer_kind", "details"]) -> Any:
        return resolve(getattr(self, part))

    @property
    def default_node_weight(self) -> float:
        """The weight of a node for which the input gives none. A linear term that is not given is 0."""
        return 0.0 if self.takes_terms else 1.0

    @property
    def inputs(self) -> list[str]:
        """The kinds of input that it accepts, as `Source.kind` words them."""
        if self.takes_sets:
            return ["sets", "edges"] if self.or_graph else ["sets"]
        return ["points"] * self.takes_places + ["a matrix"] * (self.takes_places or self.takes_terms) + ["edges"]


@cache
def resolve(path: str) -> Any:
    return pkgutil.resolve_name(f"greedyq.problems.{path}")


@cache
def formats_by_problem() -> dict[str, Formats]:
    """Each problem's `FORMATS` by its name, found without importing its `Problem` class."""
    folders = (found.name for found in pkgutil.iter_modules(problems.__path__) if found.ispkg)
    packages = {name: import_module(f"greedyq.problems.{name}") for name in folders}
    return {name: package.FORMATS for name, package in packages.items() if hasattr(package, "FORMATS")}


def wrong_problem(problem: str, formats: Formats, given: str) -> str:
    """Say that an input of the kind `given`, as `Source.kind` words it, belongs to other problems, and name them."""
    others = [name for name, other in formats_by_problem().items() if given in other.inputs]
    return f"{problem} needs {either(formats.inputs)}, but the input gives {given}, as for {either(others)}"


def takers_of_orders() -> str:
    """Name the problems that honour demands and time windows."""
    return either([name for name, formats in formats_by_problem().items() if formats.takes_orders])


def numbered_lines(job: Any, suffix: str) -> str:
    """A line for each node of the job's solution, for a file in which nodes are numbers from 1."""
    size = job.instance.nodes
    if not all(isinstance(node, int) and 1 <= node <= size for node in job.solution):
        raise InputError(f"a {suffix} file needs nodes numbered from 1 to {size:,}")
    return "".join(f"{node}\n" for node in job.solution)


def either(words: list[str]) -> str:
    """Join words as in "a, b or c"."""
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
