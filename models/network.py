"""The Q-network in PyTorch Geometric, for training and for GPUs."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import softplus
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import scatter

from greedyq.models.scorer import Scores
from greedyq.models.weights import Architecture, Weights
from greedyq.problems.process import Observation


class Batch(NamedTuple):
    """Observations as one disconnected graph."""

    node_features: Tensor  # [nodes, node_features]
    node_scale: Tensor  # [nodes]
    node_graph: Tensor  # [nodes]
    couplings: Tensor  # sparse [nodes * channels, nodes]; row i * channels + c is what i hears on channel c
    transposed: Tensor | None  # the same, for the backward pass
    action_nodes: Tensor  # [actions, 2]
    action_features: Tensor  # [actions, action_features]
    action_scale: Tensor  # [actions]
    action_doubt: Tensor  # [actions]
    action_graph: Tensor  # [actions]
    base_value: Tensor  # [graphs]


def collate(observations: Sequence[Observation], device: torch.device) -> Batch:
    def joined(field: str) -> np.ndarray:
        return np.concatenate([getattr(state, field) for state in observations])

    def tensor(array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(device)

    def sparse(matrix: csr_array) -> Tensor:
        with warnings.catch_warnings(action="ignore"):  # torch calls its sparse layouts beta
            offsets, columns, values = map(tensor, (matrix.indptr, matrix.indices, matrix.data))
            return torch.sparse_csr_tensor(offsets, columns, values, matrix.shape, check_invariants=False)

    sizes = np.array([len(state.node_scale) for state in observations], np.int32)
    starts = np.cumsum(sizes, dtype=np.int32) - sizes
    graphs = np.arange(len(observations))
    action_graph = graphs.repeat([len(state.action_scale) for state in observations])
    degrees = np.concatenate([np.diff(state.offsets) for state in observations])
    sources = joined("neighbors") + starts.repeat([len(state.neighbors) for state in observations])
    couplings, size = joined("couplings"), len(degrees)
    channels = couplings.shape[1]
    targets = np.arange(size, dtype=np.int32).repeat(degrees)
    rows = targets[:, None] * channels + np.arange(channels, dtype=np.int32)
    matrix = csr_array((couplings.ravel(), (rows.ravel(), sources.repeat(channels))), (size * channels, size))
    return Batch(
        tensor(joined("node_features")),
        tensor(joined("node_scale")),
        tensor(graphs.repeat(sizes)),
        sparse(matrix),
        sparse(matrix.T.tocsr()) if torch.is_grad_enabled() else None,
        tensor(joined("action_nodes").astype(np.int64) + starts[action_graph, None]),
        tensor(joined("action_features")),
        tensor(joined("action_scale")),
        tensor(joined("action_doubt")),
        tensor(action_graph),
        tensor(np.array([state.base_value for state in observations], np.float32)),
    )


class _SparseProduct(torch.autograd.Function):
    """`matrix @ dense`, with the transpose given: torch would sort it anew in every round's backward pass."""

    @staticmethod
    def forward(ctx: Any, matrix: Tensor, transposed: Tensor | None, dense: Tensor) -> Tensor:
        ctx.transposed = transposed
        return matrix @ dense

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[None, None, Tensor]:
        return None, None, ctx.transposed @ gradients[0].contiguous()


class MeanField(MessagePassing):
    """One residual round of mean-field structure2vec (Dai, Dai and Song, 2016), with couplings on C channels:

        mu_i <- mu_i + relu(W [mu_i, sum_j a_ij^1 mu_j, ..., sum_j a_ij^C mu_j] + b)

    mu: [nodes, width], W: [(1 + C) * width, width].
    """

    def forward(self, mu: Tensor, batch: Batch, weight: Tensor, bias: Tensor) -> Tensor:
        heard = self.propagate(batch.couplings, mu=mu, batch=batch).view(len(mu), -1)
        return mu + torch.addmm(bias, torch.cat([mu, heard], dim=1), weight).relu()

    def message_and_aggregate(self, couplings: Tensor, mu: Tensor, batch: Batch) -> Tensor:
        return _SparseProduct.apply(couplings, batch.transposed, mu)


class QNetwork(torch.nn.Module):
    """A dueling Q-function on structure2vec embeddings: Q(S, a) = V(S) + A(a) - max A.

        V(S) = base + sum_v scale_v * MLP(mu_v)
        A(a) = -scale_a * softplus(doubt_a + MLP(mu_u + mu_v, features_a)),  for an action on nodes u and v

    V grows with the graph as the true value does. A is local, and reads as minus the action's expected regret.
    """

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.mean_field = MeanField()
        self.p = torch.nn.ParameterDict()
        for name, shape in architecture.shapes().items():
            spread = 0.0 if name.endswith("_bias") else 0.02 if name.endswith("_out") else 0.6 * shape[-2] ** -0.5
            self.p[name] = torch.nn.Parameter(spread * torch.randn(shape))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """Values [graphs], advantages [actions], and the corrected doubts [actions]."""
        p = self.p
        mu = torch.addmm(p["embed_bias"], batch.node_features, p["embed"]).relu()
        for weight, bias in zip(p["mix"], p["mix_bias"], strict=True):
            mu = self.mean_field(mu, batch, weight, bias)
        shares = torch.addmm(p["value_bias"], mu, p["value_hidden"]).relu() @ p["value_out"] * batch.node_scale
        values = batch.base_value + scatter(shares, batch.node_graph, dim_size=len(batch.base_value))
        projected = mu @ p["action_node"]
        hidden = torch.addmm(p["action_bias"], batch.action_features, p["action_hidden"])
        for end in batch.action_nodes.unbind(1):
            hidden = hidden + projected.index_select(0, end)
        doubts = batch.action_doubt + hidden.relu() @ p["action_out"]
        return values, -softplus(doubts) * batch.action_scale, doubts

    def export(self) -> Weights:
        return {name: parameter.detach().cpu().numpy().copy() for name, parameter in self.p.items()}

    def restore(self, weights: Weights) -> None:
        self.p.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


class TorchScorer:
    """Scores all of its observations in one forward pass."""

    def __init__(self, architecture: Architecture, weights: Weights, device: str) -> None:
        self._device = torch.device(device)
        self._network = QNetwork(architecture)
        self._network.restore(weights)
        self._network.to(self._device)

    @torch.no_grad()
    def __call__(self, observations: Sequence[Observation]) -> list[Scores]:
        values, advantages, _ = self._network(collate(observations, self._device))
        ends = np.cumsum([len(state.action_scale) for state in observations])
        return list(map(Scores, values.tolist(), np.split(advantages.cpu().numpy(), ends[:-1])))
