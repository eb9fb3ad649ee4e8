"""Every problem, by name."""

from typing import Any

from greedyq.problems.max_cut.rules import MaxCut
from greedyq.problems.problem import Problem
from greedyq.problems.set_cover.rules import SetCover
from greedyq.problems.tsp.rules import Tsp
from greedyq.problems.vertex_cover.rules import VertexCover

PROBLEMS: dict[str, Problem[Any]] = {problem.name: problem for problem in (VertexCover(), MaxCut(), Tsp(), SetCover())}
