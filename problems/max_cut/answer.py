"""A cut as an answer: the nodes on one side."""

from greedyq.problems.answers import Subset, membership
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Flags, Indices


class Cut(Subset):
    def canonical(self, instance: Graph, solution: Indices) -> Flags:
        """Mirroring a connected component, or an isolated node, changes no edge that is cut."""
        return cut_edges(instance, solution)


def cut_edges(graph: Graph, solution: Indices) -> Flags:
    sides = membership(graph.size, solution).take(graph.edges)
    return sides[:, 0] != sides[:, 1]
