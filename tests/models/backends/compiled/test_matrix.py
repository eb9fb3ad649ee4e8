"""The replicas that keep a dense system as a matrix."""

import numpy as np
import pytest

from greedyq.models.backends.compiled.matrix import MatrixReplicas, matrix_replicas
from greedyq.models.backends.compiled.replicas import ONE
from greedyq.models.rule_checkpoint import shipped_rule
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.spins import anchored, cut_system
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.rng import seeded_state
from greedyq.problems.kernels.simd16 import LANES
from greedyq.solvers.training.dense_models import dense_model
from support.replicas import all_masks, annealed, every_replica_problem, rules, spin_values, system_of, tiny_graphs

QUIET = UpdateRule.soft(
    {
        "field": (0.3,),
        "self": (0.4,),
        "stability": (0.3,),
        "memory": (0.2,),
        "offset": (0.1, 0.1),
        "memory_rate": (0.7,),
        "stability_rate": (0.6,),
    },
    (0.2, -0.2, 0.1),
)


def dense_graph(size=101):
    rng = np.random.default_rng(0)
    edges = np.argwhere(np.triu(rng.random((size, size)) < 0.4, 1))
    return Graph.of(size, edges, rng.normal(size=len(edges)), rng.uniform(0.5, 1, size))


def swept(system, rule, count, sweeps, together=False):
    replicas = MatrixReplicas(system, rule, count, together)
    replicas.begin(sweeps)
    replicas.sweep(0.0, 1.0, sweeps, seeded_state(0))
    return replicas


@every_replica_problem
def test_the_spins_are_those_of_the_sparse_form(problem):
    system = system_of(problem, dense_graph())
    expected = annealed(system, QUIET, 1, 4).spins / ONE
    assert expected.std() > 0.05
    assert swept(system, QUIET, 1, 4).spins / ONE == pytest.approx(expected, abs=0.01)


@every_replica_problem
@pytest.mark.parametrize("kind", ["learned", "annealing"])
def test_a_whole_run_is_as_good_as_the_sparse_forms(problem, kind):
    system, rule = system_of(problem, dense_graph()), rules(problem)[kind]
    expected = annealed(system, rule, LANES, 300).solutions()[1]
    chosen, values = swept(system, rule, 11, 300).solutions()
    assert len(chosen) == 11
    assert values == pytest.approx(spin_values(system, chosen), rel=1e-5)
    assert values.mean() == pytest.approx(expected.mean(), rel=0.03)


@every_replica_problem
def test_tiny_systems_are_solved(problem):
    for graph in tiny_graphs(problem, 20):
        system = system_of(problem, graph)
        best = swept(system, rules(problem)["learned"], LANES, 100).solutions()[1].max()
        assert best == pytest.approx(spin_values(system, all_masks(system.size)).max(), abs=1e-3)


def test_together_each_node_sees_the_spins_of_the_sweep_before():
    graph = dense_graph()
    system = cut_system(graph.adjacency, graph.weights)
    rule = UpdateRule.soft({"field": (0.3,), "offset": (0.2,)}, (0, 0, 0))
    held, matrix = anchored(system), np.zeros((system.size, system.size))
    matrix[np.repeat(np.arange(system.size), np.diff(system.offsets)), system.neighbors] = held.couplings
    expected = np.zeros(system.size)
    for _ in range(3):
        expected = 0.3 * np.clip((held.biases + matrix @ expected) / system.scales, -2, 2) + 0.2
    assert swept(system, rule, 1, 3, together=True).spins[:, 0] / ONE == pytest.approx(expected, abs=0.01)


def test_an_anchor_changes_no_difference_between_cuts():
    graph = dense_graph(9)
    system = cut_system(graph.adjacency, graph.weights)
    held = anchored(system)
    masks = all_masks(9)
    masks = masks[masks[:, held.biases.argmax()]]
    assert np.ptp(spin_values(held, masks) - spin_values(system, masks)) < 1e-4


def test_the_dense_rule_runs_only_under_strong_linear_terms_and_with_weights_of_both_signs():
    rng, rule = np.random.default_rng(0), shipped_rule("max_cut").rule
    by_size = {graph.size: graph for graph in (dense_model(rng, 200) for _ in range(8))}
    glass = by_size[200]
    qubo = by_size[201]

    def together(graph, weights, count=LANES):
        return matrix_replicas(cut_system(graph.adjacency, weights), rule, count)._together

    assert together(qubo, qubo.weights)
    assert not together(qubo, np.abs(qubo.weights))
    assert not together(qubo, qubo.weights, count=4)
    assert not together(glass, glass.weights)


def test_the_dense_rule_does_as_well_at_once_as_the_main_rule_does_in_turn():
    graph, rule = dense_model(np.random.default_rng(0), 400), shipped_rule("max_cut").rule
    system = cut_system(graph.adjacency, graph.weights)
    in_turn, at_once, untrained = (
        swept(system, one, 4, 300, together).solutions()[1].mean()
        for one, together in ((rule, False), (rule.dense, True), (rule, True))
    )
    assert at_once == pytest.approx(in_turn, rel=0.01)
    assert untrained < 0.95 * at_once
