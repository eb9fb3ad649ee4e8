"""structure2vec for CPUs. `pytorch/embedding.py` states the equations."""

from typing import NamedTuple

import numpy as np

from greedyq.models.architecture import Form
from greedyq.models.backends.compiled.dense import BLOCK, activate, tile
from greedyq.problems.environment import Observation
from greedyq.problems.graph import mirrored_arcs
from greedyq.problems.kernels.arrays import Features, Indices
from greedyq.problems.kernels.jit import fastmath_kernel
from greedyq.problems.kernels.simd import TILE_WIDTH, add_scaled, prefetch

_LOOKAHEAD = 24  # arcs between prefetching a neighbour's row and reading it


class EmbeddingWeights(NamedTuple):
    """Named as in a checkpoint. `Architecture.shapes` gives the shapes."""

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
    """Two [nodes, width] arrays whose rows start on cache lines. NumPy allocates them, as it asks for huge pages."""
    count = 2 * nodes * width
    memory = np.empty(count + TILE_WIDTH, np.float32)
    start = -memory.ctypes.data // memory.itemsize % TILE_WIDTH
    return memory[start : start + count].reshape(2, nodes, width)


@fastmath_kernel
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


@fastmath_kernel
def _embed(net: EmbeddingWeights, state: Observation, mu: Features) -> None:
    biases = tile(net.embed_bias)
    for first in range(0, len(mu), BLOCK):
        rows = mu[first : first + BLOCK]
        np.dot(state.node_features[first : first + BLOCK], net.embed, rows)
        activate(rows, biases)


@fastmath_kernel
def _mean_field(net: EmbeddingWeights, state: Observation, mu: Features, spare: Features) -> tuple[Features, Features]:
    """The embeddings and the other buffer. O(rounds * channels * width * (arcs + nodes * width))."""
    size, width = mu.shape
    heard = np.empty((BLOCK, net.mix.shape[1]), np.float32)
    for step in range(len(net.mix)):
        biases = tile(net.mix_bias[step])
        for first in range(0, size, BLOCK):
            rows = spare[first : first + BLOCK]
            _listen(state, mu, first, heard[: len(rows)])
            np.dot(heard[: len(rows)], net.mix[step], rows)
            activate(rows, biases)
            for lane in range(0, rows.size, TILE_WIDTH):
                add_scaled(rows, lane, 1.0, mu, first * width + lane)
        mu, spare = spare, mu
    return mu, spare


@fastmath_kernel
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


@fastmath_kernel
def _belief_propagation(net: EmbeddingWeights, state: Observation, reverse: Indices, mu: Features) -> None:
    """Updates `mu`. Each node sums once, and each arc takes its own term out: O(rounds * channels * width^2 * arcs)."""
    (size, width), arcs = mu.shape, len(reverse)
    messages, replies = np.empty((arcs, width), np.float32), np.empty((arcs, width), np.float32)
    for arc in range(arcs):
        for k in range(width):
            messages[arc, k] = mu[state.neighbors[arc], k]
    span = net.mix.shape[1]
    total, heard, block = np.empty(span, np.float32), np.empty((BLOCK, span), np.float32), tile(net.embed_bias)
    for step in range(len(net.mix) - 1):
        biases, node = tile(net.mix_bias[step]), -1
        for first in range(0, arcs, BLOCK):
            count = min(BLOCK, arcs - first)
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
            activate(block[:count], biases)
            for row in range(count):
                back = reverse[first + row]
                for k in range(width):
                    replies[back, k] = heard[row, k] + block[row, k]
        messages, replies = replies, messages
    biases = tile(net.mix_bias[-1])
    for first in range(0, size, BLOCK):
        count = min(BLOCK, size - first)
        for row in range(count):
            _gather(state, messages, first + row, heard[row])
            for lane in range(0, width, TILE_WIDTH):
                add_scaled(heard, row * span + lane, 1.0, mu, (first + row) * width + lane)
        np.dot(heard[:count], net.mix[-1], block[:count])
        activate(block[:count], biases)
        for lane in range(0, count * width, TILE_WIDTH):
            add_scaled(mu, first * width + lane, 1.0, block, lane)
