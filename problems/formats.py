"""What each problem reads and writes. This module loads no numba, so that the client starts quickly."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import NamedTuple

from greedyq import problems


class Formats(NamedTuple):
    """A problem declares its own as `FORMATS`, in the `__init__.py` of its folder."""

    takes_edge_weights: bool = True
    takes_node_weights: bool = False
    takes_places: bool = False  # points and cost matrices, as well as edges
    takes_sets: bool = False  # if so, a file of no recognizable format is read as OR-Library sets
    solution_suffixes: tuple[str, ...] = ()  # of the solution files that only this problem can write


@cache
def formats_by_problem() -> dict[str, Formats]:
    folders = (found.name for found in pkgutil.iter_modules(problems.__path__) if found.ispkg)
    packages = {name: import_module(f"greedyq.problems.{name}") for name in folders}
    return {name: package.FORMATS for name, package in packages.items() if hasattr(package, "FORMATS")}
