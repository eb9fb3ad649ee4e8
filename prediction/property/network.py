"""structure2vec for a whole graph: embed the nodes as the policies do, pool them, and regress or classify."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.nn import BatchNorm

from greedyq.models.architecture import Form
from greedyq.models.backends.pytorch.batch import Arcs, Matrix, link
from greedyq.models.backends.pytorch.embedding import BeliefPropagation, MeanField
from greedyq.prediction.property.features import Encoded, Encoder
from greedyq.prediction.property.graphs import Integers, ranges, starts

_ARCS_AND_NODES_PER_BATCH = 20_000  # outside training


class Batch(NamedTuple):
    features: Tensor  # [nodes, features]
    links: Matrix | Arcs
    sizes: Tensor  # [graphs]


@dataclass(frozen=True)
class Shape:
    form: Form
    width: int  # floats in a node's embedding
    rounds: int


class GraphNetwork(nn.Module):
    """mu_i = structure2vec(x)_i,  h_i = relu(W mu_i),  g = [sum_i h_i, mean_i h_i, max_i h_i],  output = MLP(g).

    The sum suits a property that grows with the graph, and the mean and the maximum one that does not.
    """

    def __init__(self, shape: Shape, encoder: Encoder, outputs: int) -> None:
        super().__init__()
        self.form, self.mean_size, width = shape.form, encoder.mean_size, shape.width
        self.embed = nn.Linear(encoder.features, width)
        self.rounds = MeanField() if shape.form == "mean_field" else BeliefPropagation()
        self.mix = nn.Parameter(  # the rounds' matrices are stacked in one, because Muon takes only two dimensions
            0.5 * (2 * width) ** -0.5 * torch.randn(shape.rounds * (1 + encoder.channels) * width, width)
        )
        self.mix_bias: Tensor
        self.register_buffer("mix_bias", torch.zeros(shape.rounds, width), persistent=False)  # each norm has the bias
        self.norms = nn.ModuleList(BatchNorm(width, allow_single_element=True) for _ in range(shape.rounds))
        self.node = nn.Sequential(nn.Linear(width, width, bias=False), BatchNorm(width, allow_single_element=True))
        self.head = nn.Sequential(nn.Linear(3 * width, width), nn.SiLU(), nn.Linear(width, outputs))
        nn.init.normal_(self.embed.weight, std=(1 + len(encoder.nodes)) ** -0.5)

    def embedding(self, batch: Batch) -> Tensor:
        """Return g, [graphs, 3 * width]."""
        mix = self.mix.unflatten(0, (len(self.norms), -1))
        mu = self.rounds(self.embed(batch.features), batch.links, mix, self.mix_bias, self.norms)
        hidden = self.node(mu).relu()
        graph = torch.repeat_interleave(batch.sizes)
        total = hidden.new_zeros(len(batch.sizes), hidden.shape[1]).index_add(0, graph, hidden)
        largest = torch.segment_reduce(hidden, "max", lengths=batch.sizes)
        return torch.cat([total / self.mean_size, total / batch.sizes[:, None], largest], dim=1)

    def forward(self, batch: Batch) -> Tensor:
        return self.head(self.embedding(batch))

    def collate(self, graphs: Encoded, chosen: Integers) -> Batch:
        """Join the chosen graphs, on this network's device."""
        device, sizes, firsts = self.mix.device, graphs.sizes[chosen], graphs.first_nodes[chosen]
        nodes = ranges(firsts, sizes)
        degrees = graphs.degrees[nodes]
        arc_counts = np.add.reduceat(degrees, starts(sizes))
        arcs = ranges(graphs.first_arcs[firsts], arc_counts)
        senders = (graphs.senders[arcs] + (starts(sizes) - firsts).repeat(arc_counts)).astype(np.int32)
        return Batch(
            torch.from_numpy(graphs.features.take(nodes, axis=0)).to(device).float(),
            link(degrees, senders, graphs.couplings.take(arcs, axis=0), device, self.form),
            torch.from_numpy(sizes).to(device),
        )

    def batches(self, graphs: Encoded, chosen: Integers) -> Iterator[Batch]:
        """Yield the chosen graphs in order, in batches of bounded size."""
        costs = np.add.reduceat(graphs.degrees + 1, graphs.first_nodes)[chosen]
        for part in np.split(chosen, np.flatnonzero(np.diff(costs.cumsum() // _ARCS_AND_NODES_PER_BATCH)) + 1):
            yield self.collate(graphs, part)


@torch.no_grad()
def outputs_by_network(networks: Sequence[GraphNetwork], graphs: Encoded) -> np.ndarray:
    """Return [networks, graphs, outputs]."""
    batches = networks[0].batches(graphs, np.arange(len(graphs.sizes)))
    return torch.cat([torch.stack([one(batch) for one in networks]) for batch in batches], dim=1).cpu().numpy()
