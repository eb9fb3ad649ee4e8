"""Every problem, by name."""

from typing import Any

from greedyq.problems.base import Problem
from greedyq.problems.max_cut.problem import MaxCut
from greedyq.problems.set_cover.problem import SetCover
from greedyq.problems.tsp.problem import Tsp
from greedyq.problems.vertex_cover.problem import VertexCover

PROBLEMS: dict[str, Problem[Any]] = {problem.name: problem for problem in (VertexCover(), MaxCut(), Tsp(), SetCover())}
