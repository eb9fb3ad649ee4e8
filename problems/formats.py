"""The inputs and outputs that each problem supports. This module imports no numba, so the client starts quickly."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import NamedTuple

from greedyq import problems


class Formats(NamedTuple):
    """What a problem reads and writes. Each declares this as `FORMATS` in the `__init__.py` of its folder."""

    takes_edge_weights: bool = True  # whether the readers look for a column or attribute of edge weights
    takes_node_weights: bool = False  # whether the problem uses node weights
    takes_places: bool = False  # whether it accepts points and cost matrices as well as edges
    takes_sets: bool = False  # whether it accepts sets; a file of unrecognized format is then read as OR-Library
    solution_suffixes: tuple[str, ...] = ()  # the extensions of solution files that only this problem can write


@cache
def formats_by_problem() -> dict[str, Formats]:
    """Each problem's `FORMATS` by its name, found without importing its `Problem` class."""
    folders = (found.name for found in pkgutil.iter_modules(problems.__path__) if found.ispkg)
    packages = {name: import_module(f"greedyq.problems.{name}") for name in folders}
    return {name: package.FORMATS for name, package in packages.items() if hasattr(package, "FORMATS")}
