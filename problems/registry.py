"""Every problem, by name."""

from pkgutil import resolve_name
from typing import Any

from greedyq.problems.base import Problem

# One line for each problem, as `module:class` within this package. The API and the page list them in this order.
_CLASSES = (
    "vertex_cover.problem:VertexCover",
    "max_cut.problem:MaxCut",
    "tsp.problem:Tsp",
    "set_cover.problem:SetCover",
)

PROBLEMS: dict[str, Problem[Any]] = {
    problem.name: problem for problem in (resolve_name(f"greedyq.problems.{path}")() for path in _CLASSES)
}
