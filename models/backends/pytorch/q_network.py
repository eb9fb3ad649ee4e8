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

from greedyq.models.architecture import Architecture, Form, Weights
from greedyq.models.scorer import Scores
from greedyq.problems.environment import Observation
from greedyq.problems.graph import mirrored_arcs
from greedyq.problems.kernels.arrays import indices


class Matrix(NamedTuple):
    """The arcs as mean field needs them."""

    couplings: Tensor  # sparse [nodes * channels, nodes]; row i * channels + c is what i hears on channel c
    transposed: Tensor | None  # the same, for the backward pass


class Arcs(NamedTuple):
    """The arcs as belief propagation needs them."""

    sources: Tensor  # [arcs]
    targets: Tensor  # [arcs]
    reverse: Tensor  # [arcs]
    couplings: Tensor  # [arcs, channels]


class Batch(NamedTuple):
    """Observations as one disconnected graph."""

    node_features: Tensor  # [nodes, node_features]
    node_scale: Tensor  # [nodes]
    node_graph: Tensor  # [nodes]
    links: Matrix | Arcs
    action_nodes: Tensor  # [actions, 2]
    action_features: Tensor  # [actions, action_features]
    action_scale: Tensor  # [actions]
    action_error_logit: Tensor  # [actions]
    action_penalty: Tensor  # [actions]
    action_graph: Tensor  # [actions]
    base_value: Tensor  # [graphs]


def collate(observations: Sequence[Observation], device: torch.device, form: Form) -> Batch:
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
    links: Matrix | Arcs
    if form == "mean_field":
        rows = targets[:, None] * channels + np.arange(channels, dtype=np.int32)
        matrix = csr_array((couplings.ravel(), (rows.ravel(), sources.repeat(channels))), (size * channels, size))
        links = Matrix(sparse(matrix), sparse(matrix.T.tocsr()) if torch.is_grad_enabled() else None)
    else:
        reverse = mirrored_arcs(indices(np.append(0, degrees.cumsum())), sources)
        links = Arcs(tensor(sources).long(), tensor(targets).long(), tensor(reverse).long(), tensor(couplings))
    return Batch(
        tensor(joined("node_features")),
        tensor(joined("node_scale")),
        tensor(graphs.repeat(sizes)),
        links,
        tensor(joined("action_nodes").astype(np.int64) + starts[action_graph, None]),
        tensor(joined("action_features")),
        tensor(joined("action_scale")),
        tensor(joined("action_error_logit")),
        tensor(joined("action_penalty")),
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
    """Residual rounds of mean-field structure2vec (Dai, Dai and Song, 2016), with couplings on C channels:

        mu_i <- mu_i + relu(W [mu_i, sum_j a_ij^1 mu_j, ..., sum_j a_ij^C mu_j] + b)

    mu: [nodes, width], W: [(1 + C) * width, width].
    """

    def forward(self, mu: Tensor, links: Matrix, weights: Tensor, biases: Tensor) -> Tensor:
        for weight, bias in zip(weights, biases, strict=True):
            mu = _update(mu, self.propagate(links.couplings, mu=mu, links=links).view(len(mu), -1), weight, bias)
        return mu

    def message_and_aggregate(self, couplings: Tensor, mu: Tensor, links: Matrix) -> Tensor:
        return _SparseProduct.apply(couplings, links.transposed, mu)


class BeliefPropagation(torch.nn.Module):
    """The same paper's loopy form, with the same parameters. The message from i to j begins as mu_i, and leaves
    out what j told i:

        m_ij <- m_ij + relu(W [m_ij, s_i - a_ij m_ji] + b),  where s_i = sum_k a_ik m_ki on each channel

    The last round is for the nodes: mu_i <- mu_i + relu(W [mu_i, s_i] + b).
    """

    def forward(self, mu: Tensor, links: Arcs, weights: Tensor, biases: Tensor) -> Tensor:
        messages = mu.index_select(0, links.sources)
        for step, (weight, bias) in enumerate(zip(weights, biases, strict=True), 1):
            terms = (links.couplings[:, :, None] * messages[:, None]).flatten(1)
            sums = scatter(terms, links.targets, dim_size=len(mu))
            if step < len(weights):
                cavities = sums.index_select(0, links.targets) - terms
                replies = _update(messages.index_select(0, links.reverse), cavities, weight, bias)
                messages = replies.index_select(0, links.reverse)
        return _update(mu, sums, weight, bias)


def _update(own: Tensor, heard: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return own + torch.addmm(bias, torch.cat([own, heard], dim=1), weight).relu()


class QNetwork(torch.nn.Module):
    """A dueling Q-function on structure2vec embeddings: Q(S, a) = V(S) + A(a) - max A.

        V(S) = base + sum_v scale_v * MLP(mu_v)
        A(a) = -scale_a * softplus(doubt_a + MLP(mu_u + mu_v, features_a)) - toll_a,  for an action on nodes u and v

    V grows with the graph as the true value does. A is local, and reads as minus the action's expected regret.
    """

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.form = architecture.form
        self.rounds = MeanField() if self.form == "mean_field" else BeliefPropagation()
        self.p = torch.nn.ParameterDict()
        for name, shape in architecture.shapes().items():
            spread = 0.0 if name.endswith("_bias") else 0.02 if name.endswith("_out") else 0.6 * shape[-2] ** -0.5
            self.p[name] = torch.nn.Parameter(spread * torch.randn(shape))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """Values [graphs], advantages [actions], and the corrected doubts [actions]."""
        p = self.p
        mu = torch.addmm(p["embed_bias"], batch.node_features, p["embed"]).relu()
        mu = self.rounds(mu, batch.links, p["mix"], p["mix_bias"])
        shares = torch.addmm(p["value_bias"], mu, p["value_hidden"]).relu() @ p["value_out"] * batch.node_scale
        values = batch.base_value + scatter(shares, batch.node_graph, dim_size=len(batch.base_value))
        projected = mu @ p["action_node"]
        hidden = torch.addmm(p["action_bias"], batch.action_features, p["action_hidden"])
        for end in batch.action_nodes.unbind(1):
            hidden = hidden + projected.index_select(0, end)
        error_logits = batch.action_error_logit + hidden.relu() @ p["action_out"]
        return values, -softplus(error_logits) * batch.action_scale - batch.action_penalty, error_logits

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
        values, advantages, _ = self._network(collate(observations, self._device, self._network.form))
        ends = np.cumsum([len(state.action_scale) for state in observations])
        return list(map(Scores, values.tolist(), np.split(advantages.cpu().numpy(), ends[:-1])))
