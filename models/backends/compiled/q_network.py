"""The Q-network's forward pass for CPUs. `pytorch/q_network.py` states the equations."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from greedyq.models.architecture import Form, Weights
from greedyq.models.backends.compiled.dense import BLOCK, ZERO, activate, tile
from greedyq.models.backends.compiled.embedding import EmbeddingWeights, embed_nodes
from greedyq.models.scorer import Scores
from greedyq.problems.environment import Observation
from greedyq.problems.kernels.arrays import Features
from greedyq.problems.kernels.jit import fastmath_kernel
from greedyq.problems.kernels.simd import TILE_WIDTH, add_scaled


class _HeadWeights(NamedTuple):
    """The layers that turn embeddings into the value and the advantages. Named as in a checkpoint."""

    value_hidden: Features
    value_bias: Features
    value_out: Features
    action_node: Features
    action_hidden: Features
    action_bias: Features
    action_out: Features


class CompiledScorer:
    """Scores observations one at a time on the CPU, with its own copy of the weights."""

    def __init__(self, weights: Weights, form: Form) -> None:
        self._form = form
        self.weights = {name: np.array(array, np.float32) for name, array in weights.items()}
        # These share memory with `weights`, which training updates in place.
        self._embedding = EmbeddingWeights(*(self.weights[name] for name in EmbeddingWeights._fields))
        self._head = _HeadWeights(*(self.weights[name] for name in _HeadWeights._fields))

    def __call__(self, observations: Sequence[Observation]) -> list[Scores]:
        return [
            Scores(*_read_out(self._head, state, *embed_nodes(self._embedding, self._form, state)))
            for state in observations
        ]


@fastmath_kernel
def _read_out(net: _HeadWeights, state: Observation, mu: Features, projected: Features) -> tuple[float, Features]:
    """Compute the value and the advantages [actions] from the embeddings `mu` [nodes, width].

    `projected` is scratch space of the same shape. O(nodes * width^2 + actions * action_features * width).
    """
    size, width = mu.shape
    block = np.empty((BLOCK, width), np.float32)

    value, biases = state.base_value, tile(net.value_bias)
    for first in range(0, size, BLOCK):
        rows = mu[first : first + BLOCK]
        hidden = block[: len(rows)]
        np.dot(rows, net.action_node, projected[first : first + BLOCK])
        np.dot(rows, net.value_hidden, hidden)
        activate(hidden, biases)
        value += np.dot(np.dot(hidden, net.value_out), state.node_scale[first : first + BLOCK])

    advantages, biases = np.empty(len(state.action_scale), np.float32), tile(net.action_bias)
    for first in range(0, len(advantages), BLOCK):
        ends = state.action_nodes[first : first + BLOCK]
        hidden = block[: len(ends)]
        np.dot(state.action_features[first : first + BLOCK], net.action_hidden, hidden)
        for row in range(len(ends)):
            for column in range(0, width, TILE_WIDTH):
                add_scaled(hidden, row * width + column, 1.0, projected, ends[row, 0] * width + column)
                add_scaled(hidden, row * width + column, 1.0, projected, ends[row, 1] * width + column)
        activate(hidden, biases)
        np.dot(hidden, net.action_out, advantages[first : first + BLOCK])
    for action in range(len(advantages)):
        # This form of softplus cannot overflow.
        error_logit = state.action_error_logit[action] + advantages[action]
        advantages[action] = (
            -(max(error_logit, ZERO) + np.log1p(np.exp(-abs(error_logit)))) * state.action_scale[action]
        )
    return value, advantages - state.action_penalty
