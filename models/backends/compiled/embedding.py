"""structure2vec for CPUs. `pytorch/embedding.py` states the equations."""

import ctypes
from typing import NamedTuple

import numpy as np

from greedyq.models.architecture import Form
from greedyq.models.backends.compiled.dense import BLOCK, activate, tile
from greedyq.problems.environment import Observation
from greedyq.problems.graph import mirrored_arcs
from greedyq.problems.kernels.arrays import Features, Indices
from greedyq.problems.kernels.jit import fastmath_kernel, helper
from greedyq.problems.kernels.simd import TILE_WIDTH, add_scaled, prefetch

_LOOKAHEAD = 24  # arcs between prefetching a neighbour's row and reading it


class EmbeddingWeights(NamedTuple):
    """The embedding's parameters, named as in a checkpoint. `Architecture.shapes` gives the shapes."""

    embed: Features
    embed_bias: Features
    mix: Features
    mix_bias: Features


def embed_nodes(net: EmbeddingWeights, form: Form, state: Observation) -> tuple[Features, Features]:
    """Return the embeddings [nodes, width], and a scratch array of the same shape that the caller may reuse."""
    mu, scratch = _aligned_pair(len(state.node_scale), len(net.embed_bias))
    _embed(net, state, mu)
    if form == "mean_field":
        return _mean_field(net, state, mu, scratch)
    _belief_propagation(net, state, mirrored_arcs(state.offsets, state.neighbors), mu)
    return mu, scratch


def _aligned_pair(nodes: int, width: int) -> Features:
    """Allocate two [nodes, width] arrays whose rows start on cache lines.

    This runs outside the kernels because NumPy's allocator requests huge pages.
    """
    count = 2 * nodes * width
    memory = np.empty(count + TILE_WIDTH, np.float32)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory.data))  # `memory.ctypes.data` is slower
    start = -address // memory.itemsize % TILE_WIDTH
    return memory[start : start + count].reshape(2, nodes, width)


@helper
def _aggregate(state: Observation, mu: Features, first: int, inputs: Features) -> None:
    """Fill `inputs` [rows, (1 + channels) * width] with the layer's input for the nodes from `first` on.

    A row holds the node's embedding, then the weighted sum of its neighbours' embeddings on each channel.
    O(channels * width * (rows + their arcs)).
    """
    width, channels, last_arc = mu.shape[1], state.couplings.shape[1], len(state.neighbors) - 1
    offsets, neighbors, couplings = state.offsets, state.neighbors, state.couplings
    inputs.ravel()[:] = 0
    for row in range(len(inputs)):
        node, start = first + row, row * inputs.shape[1]
        for column in range(0, width, TILE_WIDTH):
            add_scaled(inputs, start + column, 1.0, mu, node * width + column)
        for arc in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
            source, ahead = neighbors[arc] * width, neighbors[np.uint32(min(arc + _LOOKAHEAD, last_arc))] * width
            for column in range(0, width, TILE_WIDTH):
                prefetch(mu, ahead + column)
                for channel in range(channels):
                    add_scaled(
                        inputs, start + (1 + channel) * width + column, couplings[arc, channel], mu, source + column
                    )


@fastmath_kernel
def _embed(net: EmbeddingWeights, state: Observation, mu: Features) -> None:
    """Fill `mu` with the initial embeddings, relu(node_features @ embed + embed_bias)."""
    biases = tile(net.embed_bias)
    for first in range(0, len(mu), BLOCK):
        rows = mu[first : first + BLOCK]
        np.dot(state.node_features[first : first + BLOCK], net.embed, rows)
        activate(rows, biases)


@fastmath_kernel
def _mean_field(
    net: EmbeddingWeights, state: Observation, mu: Features, scratch: Features
) -> tuple[Features, Features]:
    """Run the mean-field rounds, alternating between the two buffers. Return (embeddings, the free buffer).

    O(rounds * channels * width * (arcs + nodes * width)).
    """
    size, width = mu.shape
    inputs = np.empty((BLOCK, net.mix.shape[1]), np.float32)
    for step in range(len(net.mix)):
        biases = tile(net.mix_bias[step])
        for first in range(0, size, BLOCK):
            rows = scratch[first : first + BLOCK]
            _aggregate(state, mu, first, inputs[: len(rows)])
            np.dot(inputs[: len(rows)], net.mix[step], rows)
            activate(rows, biases)
            for column in range(0, rows.size, TILE_WIDTH):
                add_scaled(rows, column, 1.0, mu, first * width + column)
        mu, scratch = scratch, mu
    return mu, scratch


@helper
def _sum_messages(state: Observation, messages: Features, node: int, total: Features) -> None:
    """Fill `total` with `width` zeros, then the weighted sum of the node's incoming messages on each channel."""
    width = messages.shape[1]
    total[:] = 0
    for arc in range(state.offsets[node], state.offsets[node + 1]):
        for channel in range(state.couplings.shape[1]):
            for column in range(0, width, TILE_WIDTH):
                add_scaled(
                    total, (1 + channel) * width + column, state.couplings[arc, channel], messages, arc * width + column
                )


@fastmath_kernel
def _belief_propagation(net: EmbeddingWeights, state: Observation, reverse: Indices, mu: Features) -> None:
    """Run the belief-propagation rounds, and update `mu` in place. `reverse` [arcs] gives each arc's opposite.

    `messages[arc]` is the message from `neighbors[arc]` to the node that owns the arc. Each node sums its incoming
    messages once a round, and each reply subtracts one term from that sum. O(rounds * channels * width^2 * arcs).
    """
    (size, width), arcs = mu.shape, len(reverse)
    messages, next_messages = np.empty((arcs, width), np.float32), np.empty((arcs, width), np.float32)
    for arc in range(arcs):
        for k in range(width):
            messages[arc, k] = mu[state.neighbors[arc], k]
    span = net.mix.shape[1]
    total, inputs, block = np.empty(span, np.float32), np.empty((BLOCK, span), np.float32), tile(net.embed_bias)
    for step in range(len(net.mix) - 1):
        biases, node = tile(net.mix_bias[step]), -1
        for first in range(0, arcs, BLOCK):
            count = min(BLOCK, arcs - first)
            inputs.ravel()[:] = 0
            for row in range(count):
                arc = first + row
                while arc >= state.offsets[node + 1]:
                    node += 1
                    _sum_messages(state, messages, node, total)
                for column in range(0, width, TILE_WIDTH):
                    add_scaled(inputs, row * span + column, 1.0, messages, reverse[arc] * width + column)
                    for channel in range(state.couplings.shape[1]):
                        at = (1 + channel) * width + column
                        add_scaled(inputs, row * span + at, 1.0, total, at)
                        add_scaled(
                            inputs, row * span + at, -state.couplings[arc, channel], messages, arc * width + column
                        )
            np.dot(inputs[:count], net.mix[step], block[:count])
            activate(block[:count], biases)
            for row in range(count):
                back = reverse[first + row]
                for k in range(width):
                    next_messages[back, k] = inputs[row, k] + block[row, k]
        messages, next_messages = next_messages, messages
    biases = tile(net.mix_bias[-1])
    for first in range(0, size, BLOCK):
        count = min(BLOCK, size - first)
        for row in range(count):
            _sum_messages(state, messages, first + row, inputs[row])
            for column in range(0, width, TILE_WIDTH):
                add_scaled(inputs, row * span + column, 1.0, mu, (first + row) * width + column)
        np.dot(inputs[:count], net.mix[-1], block[:count])
        activate(block[:count], biases)
        for column in range(0, count * width, TILE_WIDTH):
            add_scaled(mu, first * width + column, 1.0, block, column)
