"""Libraries that are slow to import, and that most jobs never need. Each is imported when it is first used."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from greedyq.problems.kernels.clock import stopped_clock

_NAMES = "networkx", "scipy.optimize", "scipy.sparse", "scipy.sparse.csgraph", "scipy.spatial", "scipy.special"


@cache
def imported(name: str) -> Any:
    """Import a module. The time that this takes counts against no time limit."""
    with stopped_clock():
        return import_module(name)


def import_all() -> None:
    """For a process that others are forked from, so that each of them need not."""
    for name in _NAMES:
        imported(name)


class _LateModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(imported(self._name), attribute)


if TYPE_CHECKING:
    import networkx as nx
    from scipy import optimize, sparse, spatial, special
    from scipy.sparse import csgraph
else:
    nx, optimize, sparse, csgraph, spatial, special = map(_LateModule, _NAMES)

__all__ = ["csgraph", "import_all", "imported", "nx", "optimize", "sparse", "spatial", "special"]
