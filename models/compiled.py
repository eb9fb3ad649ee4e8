"""The Q-network's forward pass for CPUs, without torch. `network.py` states the equations."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

from greedyq.models.scorer import Scores
from greedyq.models.weights import LANES, Weights
from greedyq.problems.arrays import Features
from greedyq.problems.process import Observation

_BLOCK = 64  # rows for each matrix product: few enough that they stay in the cache and BLAS starts no threads
_LOOKAHEAD = 24  # arcs between asking for a neighbour's row and reading it
_ZERO = np.float32(0)

_kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


class _Parameters(NamedTuple):
    embed: Features
    embed_bias: Features
    mix: Features
    mix_bias: Features
    value_hidden: Features
    value_bias: Features
    value_out: Features
    action_node: Features
    action_hidden: Features
    action_bias: Features
    action_out: Features


class CompiledScorer:
    def __init__(self, weights: Weights) -> None:
        self.weights = {name: np.array(array, np.float32) for name, array in weights.items()}
        self._net = _Parameters(**self.weights)  # the same memory: training moves `weights` in place

    def __call__(self, observations: Sequence[Observation]) -> list[Scores]:
        return [Scores(*_forward(self._net, state, self._workspace(state))) for state in observations]

    def _workspace(self, state: Observation) -> Features:
        """Two sets of embeddings whose rows start on cache lines. NumPy, unlike numba, asks for huge pages."""
        shape = 2, len(state.node_scale), len(self._net.embed_bias)
        count = shape[0] * shape[1] * shape[2]
        memory = np.empty(count + LANES, np.float32)
        start = -memory.ctypes.data // memory.itemsize % LANES
        return memory[start : start + count].reshape(shape)


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])


@intrinsic
def _add_scaled(_: Any, target: Any, target_at: Any, factor: Any, source: Any, source_at: Any) -> Any:
    """`target += factor * source` on LANES floats from flat offsets: numba's own loop is several times slower."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)
        into = builder.bitcast(_address(context, builder, target, *arguments[:2]), vector.as_pointer())
        out_of = builder.bitcast(_address(context, builder, source, *arguments[3:]), vector.as_pointer())
        first = builder.insert_element(vector(ir.Undefined), arguments[2], ir.IntType(32)(0))
        factors = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
        product = builder.fmul(factors, builder.load(out_of, align=4), flags=["fast"])
        builder.store(builder.fadd(builder.load(into, align=4), product, flags=["fast"]), into, align=4)

    return types.void(target, types.intp, types.float32, source, types.intp), generate


@intrinsic
def _prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start loading the cache line at a flat offset."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        byte, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        function = builder.module.declare_intrinsic(
            "llvm.prefetch", fnty=ir.FunctionType(ir.VoidType(), [byte, word, word, word])
        )
        address = builder.bitcast(_address(context, builder, array, *arguments), byte)
        builder.call(function, [address, word(0), word(3), word(1)])

    return types.void(array, types.intp), generate


@_kernel
def _listen(state: Observation, mu: Features, first: int, heard: Features) -> None:
    """Fill `heard` for the nodes from `first` on: each one's embedding, then its neighbours' sum on each channel."""
    width, channels, last_arc = mu.shape[1], state.couplings.shape[1], len(state.neighbors) - 1
    offsets, neighbors, couplings = state.offsets, state.neighbors, state.couplings
    heard.ravel()[:] = 0
    for row in range(len(heard)):
        node, start = first + row, row * heard.shape[1]
        for lane in range(0, width, LANES):
            _add_scaled(heard, start + lane, 1.0, mu, node * width + lane)
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            source, ahead = neighbors[arc] * width, neighbors[np.uint32(min(arc + _LOOKAHEAD, last_arc))] * width
            for lane in range(0, width, LANES):
                _prefetch(mu, ahead + lane)
                for channel in range(channels):
                    _add_scaled(heard, start + (1 + channel) * width + lane, couplings[arc, channel], mu, source + lane)


@_kernel
def _activate(rows: Features, biases: Features) -> None:
    """relu(rows + biases) in place, as one flat loop."""
    values, shifts = rows.ravel(), biases.ravel()
    for k in range(len(values)):
        values[k] = max(values[k] + shifts[k], _ZERO)


@_kernel
def _tile(bias: Features) -> Features:
    tiled = np.empty((_BLOCK, len(bias)), np.float32)
    for row in range(_BLOCK):
        for k in range(len(bias)):
            tiled[row, k] = bias[k]
    return tiled


@_kernel
def _embed(net: _Parameters, state: Observation, mu: Features, spare: Features) -> tuple[Features, Features]:
    """The embeddings and the other buffer. O(rounds * channels * width * (arcs + nodes * width))."""
    size, width = mu.shape
    biases = _tile(net.embed_bias)
    for first in range(0, size, _BLOCK):
        rows = mu[first : first + _BLOCK]
        np.dot(state.node_features[first : first + _BLOCK], net.embed, rows)
        _activate(rows, biases)
    heard = np.empty((_BLOCK, net.mix.shape[1]), np.float32)
    for step in range(len(net.mix)):
        biases = _tile(net.mix_bias[step])
        for first in range(0, size, _BLOCK):
            rows = spare[first : first + _BLOCK]
            _listen(state, mu, first, heard[: len(rows)])
            np.dot(heard[: len(rows)], net.mix[step], rows)
            _activate(rows, biases)
            for lane in range(0, rows.size, LANES):
                _add_scaled(rows, lane, 1.0, mu, first * width + lane)
        mu, spare = spare, mu
    return mu, spare


@_kernel
def _forward(net: _Parameters, state: Observation, workspace: Features) -> tuple[float, Features]:
    mu, projected = _embed(net, state, workspace[0], workspace[1])
    size, width = mu.shape
    block = np.empty((_BLOCK, width), np.float32)

    value, biases = state.base_value, _tile(net.value_bias)
    for first in range(0, size, _BLOCK):
        rows = mu[first : first + _BLOCK]
        hidden = block[: len(rows)]
        np.dot(rows, net.action_node, projected[first : first + _BLOCK])
        np.dot(rows, net.value_hidden, hidden)
        _activate(hidden, biases)
        value += np.dot(np.dot(hidden, net.value_out), state.node_scale[first : first + _BLOCK])

    advantages, biases = np.empty(len(state.action_scale), np.float32), _tile(net.action_bias)
    for first in range(0, len(advantages), _BLOCK):
        ends = state.action_nodes[first : first + _BLOCK]
        hidden = block[: len(ends)]
        np.dot(state.action_features[first : first + _BLOCK], net.action_hidden, hidden)
        for row in range(len(ends)):
            for lane in range(0, width, LANES):
                _add_scaled(hidden, row * width + lane, 1.0, projected, ends[row, 0] * width + lane)
                _add_scaled(hidden, row * width + lane, 1.0, projected, ends[row, 1] * width + lane)
        _activate(hidden, biases)
        np.dot(hidden, net.action_out, advantages[first : first + _BLOCK])
    for action in range(len(advantages)):
        doubt = state.action_doubt[action] + advantages[action]
        advantages[action] = -(max(doubt, _ZERO) + np.log1p(np.exp(-abs(doubt)))) * state.action_scale[action]
    return value, advantages
