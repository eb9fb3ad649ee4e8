"""The Q-network's forward pass for CPUs, without torch. `network.py` states the equations."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from greedyq.models.architecture import TILE_WIDTH, Form, Weights
from greedyq.models.intrinsics import add_scaled, prefetch
from greedyq.models.scorer import Scores
from greedyq.problems.environment import Observation
from greedyq.problems.graph import mirrored_arcs
from greedyq.problems.kernels.arrays import Features, Indices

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
    def __init__(self, weights: Weights, form: Form) -> None:
        self._form = form
        self.weights = {name: np.array(array, np.float32) for name, array in weights.items()}
        self._net = _Parameters(**self.weights)  # the same memory: training moves `weights` in place

    def __call__(self, observations: Sequence[Observation]) -> list[Scores]:
        return [self._score(state) for state in observations]

    def _score(self, state: Observation) -> Scores:
        mu, spare = self._workspace(state)
        _embed(self._net, state, mu)
        if self._form == "mean_field":
            mu, spare = _mean_field(self._net, state, mu, spare)
        else:
            _belief_propagation(self._net, state, mirrored_arcs(state.offsets, state.neighbors), mu)
        return Scores(*_read_out(self._net, state, mu, spare))

    def _workspace(self, state: Observation) -> Features:
        """Two sets of embeddings whose rows start on cache lines. NumPy, unlike numba, asks for huge pages."""
        shape = 2, len(state.node_scale), len(self._net.embed_bias)
        count = shape[0] * shape[1] * shape[2]
        memory = np.empty(count + TILE_WIDTH, np.float32)
        start = -memory.ctypes.data // memory.itemsize % TILE_WIDTH
        return memory[start : start + count].reshape(shape)


@_kernel
def _listen(state: Observation, mu: Features, first: int, heard: Features) -> None:
    """Fill `heard` for the nodes from `first` on: each one's embedding, then its neighbours' sum on each channel."""
    width, channels, last_arc = mu.shape[1], state.couplings.shape[1], len(state.neighbors) - 1
    offsets, neighbors, couplings = state.offsets, state.neighbors, state.couplings
    heard.ravel()[:] = 0
    for row in range(len(heard)):
        node, start = first + row, row * heard.shape[1]
        for lane in range(0, width, TILE_WIDTH):
            add_scaled(heard, start + lane, 1.0, mu, node * width + lane)
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            source, ahead = neighbors[arc] * width, neighbors[np.uint32(min(arc + _LOOKAHEAD, last_arc))] * width
            for lane in range(0, width, TILE_WIDTH):
                prefetch(mu, ahead + lane)
                for channel in range(channels):
                    add_scaled(heard, start + (1 + channel) * width + lane, couplings[arc, channel], mu, source + lane)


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
def _embed(net: _Parameters, state: Observation, mu: Features) -> None:
    biases = _tile(net.embed_bias)
    for first in range(0, len(mu), _BLOCK):
        rows = mu[first : first + _BLOCK]
        np.dot(state.node_features[first : first + _BLOCK], net.embed, rows)
        _activate(rows, biases)


@_kernel
def _mean_field(net: _Parameters, state: Observation, mu: Features, spare: Features) -> tuple[Features, Features]:
    """The embeddings and the other buffer. O(rounds * channels * width * (arcs + nodes * width))."""
    size, width = mu.shape
    heard = np.empty((_BLOCK, net.mix.shape[1]), np.float32)
    for step in range(len(net.mix)):
        biases = _tile(net.mix_bias[step])
        for first in range(0, size, _BLOCK):
            rows = spare[first : first + _BLOCK]
            _listen(state, mu, first, heard[: len(rows)])
            np.dot(heard[: len(rows)], net.mix[step], rows)
            _activate(rows, biases)
            for lane in range(0, rows.size, TILE_WIDTH):
                add_scaled(rows, lane, 1.0, mu, first * width + lane)
        mu, spare = spare, mu
    return mu, spare


@_kernel
def _gather(state: Observation, messages: Features, node: int, total: Features) -> None:
    """Fill `total`, after its first `width` floats, with the sum of a node's messages on each channel."""
    width = messages.shape[1]
    total[:] = 0
    for arc in range(state.offsets[node], state.offsets[node + 1]):
        for channel in range(state.couplings.shape[1]):
            for lane in range(0, width, TILE_WIDTH):
                add_scaled(
                    total, (1 + channel) * width + lane, state.couplings[arc, channel], messages, arc * width + lane
                )


@_kernel
def _belief_propagation(net: _Parameters, state: Observation, reverse: Indices, mu: Features) -> None:
    """Updates `mu`. Each node sums once, and each arc takes its own term out: O(rounds * channels * width^2 * arcs)."""
    (size, width), arcs = mu.shape, len(reverse)
    messages, replies = np.empty((arcs, width), np.float32), np.empty((arcs, width), np.float32)
    for arc in range(arcs):
        for k in range(width):
            messages[arc, k] = mu[state.neighbors[arc], k]
    span = net.mix.shape[1]
    total, heard, block = np.empty(span, np.float32), np.empty((_BLOCK, span), np.float32), _tile(net.embed_bias)
    for step in range(len(net.mix) - 1):
        biases, node = _tile(net.mix_bias[step]), -1
        for first in range(0, arcs, _BLOCK):
            count = min(_BLOCK, arcs - first)
            heard.ravel()[:] = 0
            for row in range(count):
                arc = first + row
                while arc >= state.offsets[node + 1]:
                    node += 1
                    _gather(state, messages, node, total)
                for lane in range(0, width, TILE_WIDTH):
                    add_scaled(heard, row * span + lane, 1.0, messages, reverse[arc] * width + lane)
                    for channel in range(state.couplings.shape[1]):
                        at = (1 + channel) * width + lane
                        add_scaled(heard, row * span + at, 1.0, total, at)
                        add_scaled(heard, row * span + at, -state.couplings[arc, channel], messages, arc * width + lane)
            np.dot(heard[:count], net.mix[step], block[:count])
            _activate(block[:count], biases)
            for row in range(count):
                back = reverse[first + row]
                for k in range(width):
                    replies[back, k] = heard[row, k] + block[row, k]
        messages, replies = replies, messages
    biases = _tile(net.mix_bias[-1])
    for first in range(0, size, _BLOCK):
        count = min(_BLOCK, size - first)
        for row in range(count):
            _gather(state, messages, first + row, heard[row])
            for lane in range(0, width, TILE_WIDTH):
                add_scaled(heard, row * span + lane, 1.0, mu, (first + row) * width + lane)
        np.dot(heard[:count], net.mix[-1], block[:count])
        _activate(block[:count], biases)
        for lane in range(0, count * width, TILE_WIDTH):
            add_scaled(mu, first * width + lane, 1.0, block, lane)


@_kernel
def _read_out(net: _Parameters, state: Observation, mu: Features, projected: Features) -> tuple[float, Features]:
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
            for lane in range(0, width, TILE_WIDTH):
                add_scaled(hidden, row * width + lane, 1.0, projected, ends[row, 0] * width + lane)
                add_scaled(hidden, row * width + lane, 1.0, projected, ends[row, 1] * width + lane)
        _activate(hidden, biases)
        np.dot(hidden, net.action_out, advantages[first : first + _BLOCK])
    for action in range(len(advantages)):
        error_logit = state.action_error_logit[action] + advantages[action]
        advantages[action] = (
            -(max(error_logit, _ZERO) + np.log1p(np.exp(-abs(error_logit)))) * state.action_scale[action]
        )
    return value, advantages - state.action_penalty
