import numpy as np
import pytest

from greedyq.problems.registry import PROBLEMS
from support.instances import unseen
from support.problems import optimum, score
from support.replicas import all_masks, every_replica_problem, spin_values, system_of, tiny_graphs

CUT = PROBLEMS["max_cut"]
COVER = PROBLEMS["vertex_cover"]


def test_a_cut_system_ranks_all_cuts_by_their_weight():
    for graph in tiny_graphs(CUT, 60):
        system, sides, unit = system_of(CUT, graph), all_masks(graph.size), np.abs(graph.weights).max()
        cuts = np.array([score(CUT.name, graph, np.flatnonzero(side)) for side in sides[:, system.position]])
        assert spin_values(system, sides) == pytest.approx((2 * cuts - graph.weights.sum()) / unit, abs=1e-5)


def test_the_best_value_of_an_independent_set_system_is_what_an_optimal_cover_leaves_out():
    for graph in tiny_graphs(COVER, 60):
        system, masks, weights = system_of(COVER, graph), all_masks(graph.size), graph.node_weights
        values, left_out = spin_values(system, masks), masks[:, system.position]
        independent = ~left_out[:, graph.edges].all(axis=2).any(axis=1)
        assert values[independent] == pytest.approx(left_out[independent] @ weights / weights.max(), abs=1e-5)
        assert values.max() == pytest.approx((weights.sum() - optimum(COVER.name, graph)) / weights.max(), abs=1e-5)


@every_replica_problem
def test_a_system_keeps_every_edge_and_none_joins_two_nodes_of_one_colour(problem):
    for graph in [*unseen(problem, 150), *tiny_graphs(problem, 30)]:
        system = system_of(problem, graph)
        tails, edges = np.repeat(np.arange(system.size), np.diff(system.offsets)), system.position[graph.edges]
        assert sorted(system.position) == list(range(graph.size))
        arcs = np.column_stack([tails, system.neighbors]).tolist()
        assert sorted(arcs) == sorted(edges.tolist() + edges[:, ::-1].tolist())
        color = np.repeat(np.arange(len(system.colors) - 1), np.diff(system.colors))
        assert len(color) == graph.size
        assert (color[tails] != color[system.neighbors]).all()
        assert (system.scales > 0).all()
        assert 0 <= system.weight_spread <= 1
