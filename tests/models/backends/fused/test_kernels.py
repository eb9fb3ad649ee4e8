"""The GPU's kernels, in Triton's interpreter and in its compiler."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("triton", reason="Triton is only for Linux")

from greedyq.models.backends.compiled.matrix import MatrixReplicas
from greedyq.models.backends.compiled.replicas import Replicas
from greedyq.models.backends.fused import check, kernels, replicas
from greedyq.models.backends.fused.dense import DenseReplicas
from greedyq.models.backends.fused.sparse import OWNED, SHARED, SparseReplicas
from greedyq.models.backends.fused.tiles import lay_out
from greedyq.models.rule_checkpoint import shipped_rule
from greedyq.models.update_rule import LEARNED
from greedyq.problems.common.spins import cut_system
from greedyq.problems.generators import random_edges
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.rng import seeded_state
from greedyq.problems.kernels.simd16 import LANES
from greedyq.solvers.max_cut.search import MaxCutSearch
from greedyq.solvers.training.dense_models import dense_model
from support import triton_targets
from support.replicas import every_replica_problem, spin_values, system_of

DENSE_RULE = MaxCutSearch.dense_first_guess


def cut_of(graph):
    return cut_system(graph.adjacency, graph.weights)


def whole_run(some, sweeps):
    some.begin(sweeps)
    some.sweep(0.0, 1.0, sweeps, seeded_state(0))
    return some.solutions()


def test_the_kernels_agree_with_the_compiled_form():
    system = cut_of(check._graph(300))
    for shape in (OWNED, SHARED):
        tiles = lay_out(system, np.ones(system.size, np.float32), shape.slots, "cpu")
        assert set(tiles.tiles[:, 4].tolist()) == {1, kernels.HUB_SLOTS.value}
    assert max(tiles.counts) > 1
    assert (np.diff(system.offsets) == 0).any()
    assert list(check.differences("cpu", 300)) == []


@pytest.mark.parametrize(("term", "factor"), [*((term, 0.5) for term in LEARNED), ("field", np.nan)])
def test_the_check_notices_a_fault_in_any_term(term, factor, monkeypatch):
    run = replicas.DeviceReplicas._run

    def faulty(self, coefficients, seed):
        run(self, coefficients * np.where(np.array(LEARNED) == term, factor, 1), seed)

    monkeypatch.setattr(replicas.DeviceReplicas, "_run", faulty)
    assert any(check._dense_differences("cpu", 100))


@pytest.mark.parametrize("family", ["hubs", "preferential", "dense", "lattice"])
@pytest.mark.parametrize("slots", [OWNED.slots, SHARED.slots])
def test_the_tiles_hold_each_arc_once(family, slots):
    rng = np.random.default_rng(0)
    size, edges = random_edges(rng, family, 600)
    system = cut_of(Graph.of(size, edges, rng.uniform(0.1, 1, len(edges))))
    arcs, tiles, colors, _ = lay_out(system, np.ones(size, np.float32), slots, "cpu")
    arcs = arcs.numpy().view(np.int32).reshape(-1, slots, 2)
    found, expected = np.zeros((2, size, size), np.float32)
    for first, end, first_row, rows, node_slots in tiles.tolist():
        own = arcs[first_row : first_row + rows]
        nodes = np.minimum(first + np.arange(slots) // node_slots, end - 1)
        np.add.at(found, (nodes, own[..., 0]), own[..., 1].view(np.float32))
    expected[np.repeat(np.arange(size), np.diff(system.offsets)), system.neighbors] = system.couplings
    assert (found == expected).all()
    assert tiles[colors[:-1], 0].tolist() == system.colors[:-1].tolist()


def test_a_hub_does_not_lengthen_the_tiles_of_other_nodes():
    leaves = np.arange(1, 20_000)
    to_hub = np.column_stack([0 * leaves, leaves])[::2]
    system = cut_of(Graph.of(20_000, np.vstack([to_hub, np.column_stack([leaves[1:], leaves[:-1]])])))
    rows = lay_out(system, np.ones(system.size, np.float32), OWNED.slots, "cpu").tiles[:, 3]
    assert sorted(rows.tolist())[-2:] == [kernels.UNROLL.value, pytest.approx(10_000 / kernels.HUB_SLOTS.value, abs=4)]


@every_replica_problem
def test_a_whole_run_is_as_good_as_the_compiled_forms(problem):
    rng = np.random.default_rng(0)
    edges = np.unique(rng.integers(200, size=(700, 2)), axis=0) + np.array([0, 200])  # two colours, for speed
    graph = Graph.of(400, edges, rng.normal(size=len(edges)), rng.uniform(0.5, 1, 400))
    system, rule = system_of(problem, graph), shipped_rule(problem.name).rule
    fused = SparseReplicas(system, rule, "cpu", OWNED._replace(lanes=32))
    fused.resize(32)
    chosen, values = whole_run(fused, 15)
    assert values == pytest.approx(spin_values(system, chosen), rel=1e-5)
    assert values.mean() == pytest.approx(np.sort(fused.values().numpy())[-LANES:].mean(), rel=0.002)
    assert fused.values().mean() == pytest.approx(whole_run(Replicas(system, rule, LANES), 15)[1].mean(), rel=0.01)


def test_a_whole_dense_run_is_as_good_as_the_compiled_forms():
    system = cut_of(dense_model(np.random.default_rng(0), 120))
    fused = DenseReplicas(system, DENSE_RULE, "cpu")
    fused.resize(LANES)
    expected = whole_run(MatrixReplicas(system, DENSE_RULE, LANES, together=True), 40)[1]
    assert whole_run(fused, 40)[1].mean() == pytest.approx(expected.mean(), rel=0.015)


def test_the_dense_rule_is_for_couplings_of_either_sign():
    rng = np.random.default_rng(0)
    graphs = [dense_model(rng, 300) for _ in range(8)]
    assert {graph.size for graph in graphs} == {300, 301}  # spin glasses and QUBOs
    assert all(DenseReplicas(cut_of(graph), DENSE_RULE, "cpu").is_stable() for graph in graphs)
    assert not DenseReplicas(cut_of(Graph.of(301, graphs[0].edges)), DENSE_RULE, "cpu").is_stable()


def test_every_replica_and_every_sweep_has_noise_of_its_own():
    fused = SparseReplicas(cut_of(Graph.of(500, [(0, 1)])), check._NOISY, "cpu", OWNED)
    fused.resize(LANES)
    rng_state, draws = seeded_state(0), []
    for state in (rng_state, rng_state, seeded_state(0)):
        fused.begin(1)
        fused.sweep(0, 1, 1, state)
        draws.append(np.hstack(list(fused.spins.float().numpy())))
    assert (draws[0] == draws[2]).all()
    assert np.abs(np.corrcoef(np.hstack(draws[:2]).T) - np.eye(2 * LANES)).max() < 0.2


def test_the_kernels_compile_once_for_each_generation_of_card():
    environment = {name: value for name, value in os.environ.items() if name != "TRITON_INTERPRET"}
    command = sys.executable, Path(triton_targets.__file__), "75", "80", "86", "89", "90"
    compiled = json.loads(subprocess.check_output(command, env=environment))
    assert len(compiled) == 5
    for capability, programs in compiled.items():
        assert sorted(one["name"] for one in programs) == [*["sum_values"] * 2, *["sweep_tiles"] * 2, "update_all"]
        for one in programs:
            assert f".target sm_{capability}" in one["ptx"]
            assert one["registers"] <= 2**16
            assert one["spilled_bytes"] <= 32
            assert one["shared_bytes"] <= 1024
            assert "ld.global.nc" not in one["ptx"]  # such a load may miss what another thread has stored
            assert ("bar.sync" in one["ptx"]) == (one["name"] != "update_all")
