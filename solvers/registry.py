"""Every solver, by problem and name. Each problem lists its own in `solvers/NAME/__init__.py`."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec

from greedyq._compat import forward_old_names
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Solver, Toolkit


def _is_installed(package: str) -> bool:
    parent = package.rpartition(".")[0]  # `find_spec` raises if the parent is missing
    return (not parent or _is_installed(parent)) and find_spec(package) is not None


_PACKAGES = {name: import_module(f"greedyq.solvers.{name}") for name in PROBLEMS}
_LISTED: list[Solver] = [solver for package in _PACKAGES.values() for solver in package.SOLVERS]

TOOLKITS: dict[str, Toolkit] = {name: package.TOOLKIT for name, package in _PACKAGES.items()}
SOLVERS = (
    *(solver for solver in _LISTED if solver.requires is None),
    *(solver for solver in _LISTED if solver.requires and _is_installed(solver.requires)),
)


@cache
def solvers_for(problem: str) -> dict[str, Solver]:
    return {solver.name: solver for solver in SOLVERS if solver.problem == problem}


@cache
def listed_solvers(problem: str) -> dict[str, Solver]:
    """Also those that are not installed here. A stored job may name one, if it came through another machine."""
    return {solver.name: solver for solver in _LISTED if solver.problem == problem} | solvers_for(problem)


forward_old_names(__name__)  # Keeps released names importable.
