"""The `ortools` solver for vertex cover."""

import numpy as np

from greedyq.problems.answers import membership
from greedyq.problems.graph import Adjacency, Graph, by_degree
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.kernels.jit import kernel
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.common import cp_sat, greedy


def solve(context: SolverContext[Graph]) -> Answer:
    """Solve a CP-SAT model with a Boolean for each node and a constraint for each clique.

    At most one node of a clique stays out of the cover. That is a much tighter formulation than a clause for each edge.
    """
    graph = context.instance
    cp_sat.require_room(context, graph.edge_count // 2 + graph.size // 4)
    hint = membership(graph.size, context.better(greedy.solve(context).solution))
    model = cp_sat.new_model(graph.size)
    cp_sat.add_clauses(model, graph.edges[graph.edges[:, 0] == graph.edges[:, 1], :1].tolist())
    members, ends = _edge_clique_cover(graph.adjacency, by_degree(graph.adjacency), graph.edge_count)
    left_out, constraints = (~members).tolist(), model.proto.constraints
    for first, stop in zip(ends[:-1].tolist(), ends[1:].tolist(), strict=True):
        constraints.add().at_most_one.literals.extend(left_out[first:stop])
    return cp_sat.optimize(context, model, graph.node_weights, hint, lambda values: indices(np.flatnonzero(values)))


@kernel
def _edge_clique_cover(adjacency: Adjacency, order: Indices, edge_count: int) -> tuple[Indices, Indices]:
    """Cover the edges with maximal cliques, each grown greedily from an edge that is not yet in a clique.

    Returns the cliques' members concatenated, and the offsets that delimit the cliques. A clique grows from the edge's
    end that comes first in `order`.
    """
    offsets, neighbors, edge_ids = adjacency
    size = len(offsets) - 1
    covered = np.zeros(edge_count, np.bool_)
    adjacent_members, inside = np.zeros(size, np.int32), np.zeros(size, np.bool_)
    members, ends = [np.int32(0) for _ in range(0)], [0]
    for node in order:
        count = offsets[node + 1] - offsets[node]
        for start in range(count):
            if covered[edge_ids[offsets[node] + start]]:
                continue
            members.append(np.int32(node))
            inside[node] = True
            for step in range(count):
                arc = offsets[node] + (start + step) % count
                other = neighbors[arc]
                if adjacent_members[other] < len(members) - ends[-1] - 1:
                    continue
                members.append(other)
                inside[other] = True
                for onward in range(offsets[other], offsets[other + 1]):
                    adjacent_members[neighbors[onward]] += 1
                    covered[edge_ids[onward]] |= inside[neighbors[onward]]
            for member in members[ends[-1] :]:
                inside[member] = False
                for arc in range(offsets[member], offsets[member + 1]):
                    adjacent_members[neighbors[arc]] = 0
            ends.append(len(members))
    return np.array(members, np.int32), np.array(ends, np.int32)
