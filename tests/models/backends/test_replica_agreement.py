"""The update rule in PyTorch, here on its CPU device, against the compiled form in fixed point."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from greedyq.models.backends.compiled.replicas import ONE, Replicas
from greedyq.models.backends.compiled.rounding import rounded
from greedyq.models.backends.pytorch.replicas import RETURNED, TorchReplicas
from greedyq.models.rule_checkpoint import shipped_rule
from greedyq.models.update_rule import LEARNED, UpdateRule
from greedyq.problems.common.spins import cut_system, independent_set_system
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.rng import seeded_state
from greedyq.problems.kernels.simd16 import LANES

NODES = 300
every_case = pytest.mark.parametrize(
    ("problem", "density"),
    [(problem, density) for problem in ("max_cut", "vertex_cover") for density in (0.02, 0.12)],  # sparse and dense
)


def system_of(problem, density):
    """A random graph whose node 0 is isolated. Its weights are multiples of 1/8, so that sums and ties are exact."""
    rng = np.random.default_rng(0)
    edges = np.argwhere(np.triu(rng.random((NODES, NODES)) < density, 1))
    graph = Graph.of(NODES, edges[edges[:, 0] > 0])
    if problem == "max_cut":
        return cut_system(graph.adjacency, rng.choice([-0.5, 0.25, 0.5, 1.0], graph.edge_count))
    return independent_set_system(graph.adjacency, rng.integers(3, 9, NODES) / 8)


def without_noise(rule):
    coefficients = rule.coefficients.copy()
    coefficients[["noise" in name for name in LEARNED]] = 0
    return replace(rule, coefficients=coefficients)


def random_spins(system, count):
    return np.random.default_rng(1).uniform(0 if system.binary else -1, 1, (NODES, count)).astype(np.float32)


def errors_after_sweeps(system, rule):
    compiled, replicas = Replicas(system, rule, LANES), TorchReplicas(system, rule, LANES, "cpu")
    for one in (compiled, replicas):
        one.begin(100)
    compiled.spins[:] = np.rint(random_spins(system, LANES) * ONE)
    replicas.spins[:] = torch.tensor(compiled.spins / ONE)
    for one in (compiled, replicas):
        one.sweep(0.1, 0.4, 1, seeded_state(0))
        one.sweep(0.4, 0.9, 2, seeded_state(0))
    return np.abs(replicas.spins.numpy() - compiled.spins / ONE)


@every_case
def test_the_shipped_rule_gives_the_same_spins_without_noise(problem, density):
    errors = errors_after_sweeps(system_of(problem, density), without_noise(shipped_rule(problem).rule))
    # The rule amplifies a rounding error at every step, so a few spins are far apart.
    assert errors.mean() < 0.02
    assert np.quantile(errors, 0.9) < 0.05


@every_case
def test_every_term_of_the_rule_agrees(problem, density):
    """This rule damps rounding errors, and each of its terms moves the spins by more than the tolerance."""
    weights = (0.4, 0.1), (0.5, -0.1), (0.6,), (0,), (0.4, 0.1), (0,), (0.1, 0.1), (0.7,), (0.6, 0.2)
    rule = UpdateRule.soft(dict(zip(LEARNED, weights, strict=True)), (0.2, -0.2, 0.1))
    assert errors_after_sweeps(system_of(problem, density), rule).max() < 0.015


@every_case
def test_rounding_returns_the_best_replicas_as_the_compiled_form_rounds_them(problem, density):
    system = system_of(problem, density)
    replicas, spins = (
        TorchReplicas(system, shipped_rule(problem).rule, 3 * LANES, "cpu"),
        random_spins(system, 3 * LANES),
    )
    replicas.spins[:] = torch.tensor(spins)
    parts = [rounded(system, part.copy()) for part in np.hsplit(spins, 3)]
    expected, values = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    chosen, best_values = replicas.solutions()
    assert best_values == pytest.approx(np.sort(values)[::-1][:RETURNED])
    for row, value in zip(chosen, best_values, strict=True):
        assert values[(expected == row).all(axis=1)] == pytest.approx(value)


@every_case
def test_whole_runs_reach_the_same_quality(problem, density):
    system, rule, means = system_of(problem, density), shipped_rule(problem).rule, []
    for replicas in (Replicas(system, rule, LANES), TorchReplicas(system, rule, LANES, "cpu")):
        rng_state, values = seeded_state(0), []
        for _ in range(2):
            replicas.begin(100)
            replicas.sweep(0, 1, 100, rng_state)
            values.append(replicas.solutions()[1])
        means.append(np.mean(values))
    assert means[1] == pytest.approx(means[0], rel=0.02)


def test_the_seed_alone_determines_a_run():
    system = system_of("max_cut", 0.02)
    replicas, spins = TorchReplicas(system, shipped_rule("max_cut").rule, LANES, "cpu"), []
    global_state, first = torch.get_rng_state(), seeded_state(1)
    for rng_state in (first, seeded_state(1), first):
        replicas.begin(5)
        replicas.sweep(0, 1, 5, rng_state)
        spins.append(replicas.spins.clone())
    assert torch.equal(spins[0], spins[1])
    assert not torch.equal(spins[0], spins[2])
    assert torch.equal(global_state, torch.get_rng_state())
