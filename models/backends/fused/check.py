"""Compares the kernels on a device with the compiled form, which also compiles each of them for that device."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from greedyq.models.backends.compiled.matrix import MatrixReplicas
from greedyq.models.backends.compiled.replicas import ONE, Replicas
from greedyq.models.backends.fused.dense import DenseReplicas
from greedyq.models.backends.fused.replicas import REPLAYED_SWEEPS, DeviceReplicas
from greedyq.models.backends.fused.sparse import OWNED, SHARED, SparseReplicas
from greedyq.models.backends.fused.tiles import copied
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.spins import SpinSystem, cut_system, independent_set_system
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.rng import seeded_state
from greedyq.problems.kernels.simd16 import LANES

# This rule damps rounding errors, and each of its terms moves some spin by more than the tolerance.
_QUIET = UpdateRule.soft(
    {
        "field": (0.15, 0.05),
        "self": (0.4, -0.1),
        "stability": (0.8,),
        "memory": (0.2, 0.1),
        "offset": (0.1, 0.1),
        "memory_rate": (0.7,),
        "stability_rate": (0.4, 0.1),
    },
    (0.2, -0.2, 0.1),
)
_NOISY = UpdateRule.soft({"noise": (0.5,), "spin_noise": (0.6,), "offset": (0.4,)}, (0, 0, 0))
_MAX_SPIN_ERROR = 0.01
_MAX_QUANTILE_ERROR = 0.05
_MAX_VALUE_ERROR = 1e-5  # for each node
_QUANTILES = np.linspace(0.05, 0.95, 10)
_MAX_DENSE_NODES = 500

Compiled = Replicas | MatrixReplicas


def differences(device: str, nodes: int = 3000) -> Iterator[str]:
    """Describe each way in which the device differs, on graphs with hubs, isolated nodes and weights."""
    graph = _graph(nodes)
    cut = cut_system(graph.adjacency, graph.weights)
    cover = independent_set_system(graph.adjacency, graph.node_weights)
    for name, system in (("a cut", cut), ("a cover", cover)):
        for shape in (OWNED, SHARED):
            pairs = [(Replicas(system, r, LANES), SparseReplicas(system, r, device, shape)) for r in (_QUIET, _NOISY)]
            yield from _compare(f"{name} in tiles of {shape.slots}", pairs, device)
    yield from _dense_differences(device, min(nodes, _MAX_DENSE_NODES))


def _dense_differences(device: str, nodes: int) -> Iterator[str]:
    graph = _graph(nodes)
    cut = cut_system(graph.adjacency, graph.weights)
    pairs = [(MatrixReplicas(cut, r, LANES, together=True), DenseReplicas(cut, r, device)) for r in (_QUIET, _NOISY)]
    yield from _compare("a cut as a matrix", pairs, device)


def _compare(name: str, pairs: Sequence[tuple[Compiled, DeviceReplicas]], device: str) -> Iterator[str]:
    """There is a pair for `_QUIET` and one for `_NOISY`. Each test is written so that NaN fails it."""
    quiet, noisy = pairs
    expected, spins = _swept(*quiet, REPLAYED_SWEEPS + 1, device)  # one sweep is outside the CUDA graph
    error = np.abs(spins - expected).max()
    if not error < _MAX_SPIN_ERROR:
        yield f"on {name}, a spin differs by {error:.3f}"
    system = quiet[1].system
    error = np.abs(quiet[1].values().cpu().numpy() - _values(system, spins)).max()
    if not error < _MAX_VALUE_ERROR * system.size:
        yield f"on {name}, a value differs by {error:.3f}"
    expected, spins = _swept(*noisy, 2, device)
    error = np.abs(np.quantile(spins, _QUANTILES) - np.quantile(expected, _QUANTILES)).max()
    if not error < _MAX_QUANTILE_ERROR:
        yield f"on {name}, a quantile of the noise differs by {error:.3f}"


def _swept(compiled: Compiled, replicas: DeviceReplicas, sweeps: int, device: str) -> tuple[np.ndarray, np.ndarray]:
    """Sweep both from the same spins, and return the spins [nodes, replicas] of each."""
    replicas.resize(LANES)
    for one in (compiled, replicas):
        one.begin(sweeps)
    if isinstance(compiled, Replicas):  # the other stores each node's field, so it starts only from 0
        lowest = 0 if compiled.system.binary else -ONE
        compiled.spins[:] = np.random.default_rng(0).integers(lowest, ONE, compiled.spins.shape)
        groups = np.hsplit(compiled.spins / ONE, len(replicas.spins))
        replicas.spins.copy_(copied(np.array(groups), device))
    for one in (compiled, replicas):
        one.sweep(0, 1, sweeps, seeded_state(0))
    return compiled.spins / ONE, np.hstack(list(replicas.spins.double().cpu().numpy()))


def _values(system: SpinSystem, spins: np.ndarray) -> np.ndarray:
    couplings = csr_array((system.couplings, system.neighbors, system.offsets), (system.size, system.size))
    return (spins * (system.biases[:, None] + 0.5 * (couplings @ spins))).sum(0)


def _graph(nodes: int) -> Graph:
    """A random graph of mean degree 3, in which nodes 0 and 1 are hubs and the last node is isolated."""
    rng = np.random.default_rng(0)
    pairs = rng.integers(2, nodes - 1, (nodes, 2))
    to_hubs = np.column_stack([rng.random(nodes // 2) < 0.3, rng.integers(2, nodes - 1, nodes // 2)])
    edges = np.unique(np.sort(np.vstack([pairs[pairs[:, 0] != pairs[:, 1]], to_hubs])), axis=0)
    return Graph.of(nodes, edges, rng.uniform(-0.5, 1, len(edges)), rng.uniform(0.4, 1, nodes))
