"""Every solver, by problem and name. Each problem lists its own in `solvers/NAME/__init__.py`."""

from dataclasses import replace
from functools import cache
from importlib import import_module
from importlib.util import find_spec

from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Solver, Toolkit


def _is_installed(package: str) -> bool:
    parent = package.rpartition(".")[0]  # `find_spec` raises if the parent is missing
    return (not parent or _is_installed(parent)) and find_spec(package) is not None


def _entries(problem: str) -> tuple[Toolkit, list[Solver]]:
    """A problem with a `target` has that one's solvers. If it has a package too, that replaces or adds some."""
    path, target = f"greedyq.solvers.{problem}", PROBLEMS[problem].target
    if target is None:
        return import_module(path).TOOLKIT, list(import_module(path).SOLVERS)
    toolkit, inherited = _entries(target)
    own = {solver.name: solver for solver in import_module(path).SOLVERS} if find_spec(path) else {}
    solvers = [
        own.get(one.name) or replace(one, problem=problem, description=f"As {target}: {one.description}")
        for one in inherited
    ]
    solvers += [solver for solver in own.values() if solver not in solvers]
    gpu_search = getattr(import_module(path), "GPU_SEARCH", None) if "learned_search" in own else toolkit.gpu_search
    return toolkit._replace(borrows=(target,), gpu_search=gpu_search), solvers


_ENTRIES = {name: _entries(name) for name in PROBLEMS}
_LISTED = [solver for _, solvers in _ENTRIES.values() for solver in solvers]

TOOLKITS: dict[str, Toolkit] = {name: toolkit for name, (toolkit, _) in _ENTRIES.items()}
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
