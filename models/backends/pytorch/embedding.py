"""The two forms of structure2vec, in PyTorch Geometric."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any

import torch
from torch import Tensor
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import scatter

from greedyq.models.backends.pytorch.batch import Arcs, Matrix

Norm = Callable[[Tensor], Tensor]


class _SparseProduct(torch.autograd.Function):
    """`matrix @ dense` with a precomputed transpose, which torch would otherwise rebuild in each round's backward."""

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

    mu: [nodes, width], W: [(1 + C) * width, width]. If `norms` is given, each round applies its own before the relu.
    """

    def forward(self, mu: Tensor, links: Matrix, weights: Tensor, biases: Tensor, norms: Sequence[Norm] = ()) -> Tensor:
        for weight, bias, norm in zip_longest(weights, biases, norms):
            mu = _update(mu, self.propagate(links.couplings, mu=mu, links=links).view(len(mu), -1), weight, bias, norm)
        return mu

    def message_and_aggregate(self, couplings: Tensor, mu: Tensor, links: Matrix) -> Tensor:
        return _SparseProduct.apply(couplings, links.transposed, mu)


class BeliefPropagation(torch.nn.Module):
    """Loopy belief-propagation structure2vec, from the same paper and with the same parameters as `MeanField`.

    The message from i to j starts as mu_i, and each update excludes the message from j to i:

        m_ij <- m_ij + relu(W [m_ij, s_i - a_ij m_ji] + b),  where s_i = sum_k a_ik m_ki on each channel

    The last round updates the nodes instead: mu_i <- mu_i + relu(W [mu_i, s_i] + b).
    """

    def forward(self, mu: Tensor, links: Arcs, weights: Tensor, biases: Tensor, norms: Sequence[Norm] = ()) -> Tensor:
        messages = mu.index_select(0, links.sources)
        for step, (weight, bias, norm) in enumerate(zip_longest(weights, biases, norms), 1):
            terms = (links.couplings[:, :, None] * messages[:, None]).flatten(1)
            sums = scatter(terms, links.targets, dim_size=len(mu))
            if step < len(weights):
                cavities = sums.index_select(0, links.targets) - terms
                outgoing = _update(messages.index_select(0, links.reverse), cavities, weight, bias, norm)
                messages = outgoing.index_select(0, links.reverse)
        return _update(mu, sums, weight, bias, norm)


def _update(own: Tensor, aggregated: Tensor, weight: Tensor, bias: Tensor, norm: Norm | None) -> Tensor:
    mixed = torch.addmm(bias, torch.cat([own, aggregated], dim=1), weight)
    return own + (mixed if norm is None else norm(mixed)).relu()
