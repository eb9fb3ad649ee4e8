"""The Q-network in PyTorch Geometric, for training and for GPUs."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus
from torch_geometric.utils import scatter

from greedyq.models.architecture import Architecture, Weights
from greedyq.models.backends.pytorch.batch import Batch, collate
from greedyq.models.backends.pytorch.embedding import BeliefPropagation, MeanField
from greedyq.models.scorer import Scores
from greedyq.problems.environment import Observation


class QNetwork(torch.nn.Module):
    """A dueling Q-function on structure2vec embeddings: Q(S, a) = V(S) + A(a) - max A.

        V(S) = base + sum_v scale_v * MLP(mu_v)
        A(a) = -scale_a * softplus(error_logit_a + MLP(mu_u + mu_v, features_a)) - penalty_a

    Here mu is a node's embedding, and action a is on nodes u and v. The other terms are fields of `Observation`.
    V grows with the graph as the true value does. A is local, and estimates minus the action's expected regret.
    """

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.form = architecture.form
        self.rounds = MeanField() if self.form == "mean_field" else BeliefPropagation()
        self.p = torch.nn.ParameterDict()
        for name, shape in architecture.shapes().items():
            std = 0.0 if name.endswith("_bias") else 0.02 if name.endswith("_out") else 0.6 * shape[-2] ** -0.5
            self.p[name] = torch.nn.Parameter(std * torch.randn(shape))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """Return the values [graphs], the advantages [actions], and the corrected error logits [actions]."""
        p = self.p
        mu = torch.addmm(p["embed_bias"], batch.node_features, p["embed"]).relu()
        mu = self.rounds(mu, batch.links, p["mix"], p["mix_bias"])
        node_values = torch.addmm(p["value_bias"], mu, p["value_hidden"]).relu() @ p["value_out"] * batch.node_scale
        values = batch.base_value + scatter(node_values, batch.node_graph, dim_size=len(batch.base_value))
        projected = mu @ p["action_node"]
        hidden = torch.addmm(p["action_bias"], batch.action_features, p["action_hidden"])
        for end in batch.action_nodes.unbind(1):
            hidden = hidden + projected.index_select(0, end)
        error_logits = batch.action_error_logit + hidden.relu() @ p["action_out"]
        return values, -softplus(error_logits) * batch.action_scale - batch.action_penalty, error_logits

    def export(self) -> Weights:
        """Return a copy of the parameters as NumPy arrays, named as in a checkpoint."""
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
