"""Embeddings that each event updates from the other node's: DeepCoevolve (Dai et al., 2016) and Know-Evolve."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from greedyq.prediction.temporal.chains import COUNT, NODE, PREVIOUS, RELATION, TARGET, TARGET_RECORD
from greedyq.prediction.temporal.features import Described
from greedyq.prediction.temporal.history import History, with_room
from greedyq.problems.kernels.arrays import Features, Indices, Reals, indices
from greedyq.problems.kernels.jit import fastmath_kernel

WIDTH = 32
_REDONE = 4  # how many of a source's last updates the gradient goes back through
_BASES = 8  # each relation's matrix is a diagonal plus a weighted sum of these
_MAX_VECTORS = 50_000  # only the busiest nodes get their own, so that a training step's cost has a limit
_MIN_EVENTS = 3  # before a node's own vector is used; sooner, having one would give away that more events follow
_VECTOR_DROPOUT = 0.2  # teaches the network to do without, as it must for new nodes
_UPDATE_RATES = np.geomspace(1, 1 / 16, WIDTH, dtype=np.float32)  # some coordinates remember longer than others


class Coevolution(nn.Module):
    """A node's embedding mu is a learned vector of its own plus a state h. An event (s, r, o) after a gap d sets

        h_s <- (1 - z) h_s + z tanh(W1 h_s + W2 (a_r * mu_o) + w log(1 + d) + b_r),

    and h_o likewise. The compatibility of s and o is log alpha = mu_s' R_r mu_o + c_r' mu_o.

    The state after every record is kept, so any past time can be asked. Training redoes a node's last updates from
    the kept states, to get gradients, and `replay` brings those states up to date with the weights.
    """

    update_rates: Tensor

    def __init__(self, history: History, vector_rows: Indices, relations: int) -> None:
        super().__init__()
        self.history, self.states = history, np.zeros((1, WIDTH), np.float32)
        self.node_rows = vector_rows  # each node's row of `vectors`, with a last entry for new nodes; row 0 is zeros
        self.known_relations = 2 * relations
        self.register_buffer("update_rates", torch.tensor(_UPDATE_RATES), persistent=False)
        self.vectors = nn.Embedding(int(vector_rows.max()) + 1, WIDTH, padding_idx=0)
        self.vectors.weight.data *= 0.1
        self.update = nn.Linear(2 * WIDTH + 1, WIDTH)
        self.bases = nn.Linear(WIDTH, WIDTH * _BASES, bias=False)
        self.in_update, self.in_matrix = self.by_relation(2 * WIDTH), self.by_relation(2 * WIDTH + _BASES)

    def by_relation(self, width: int) -> nn.Embedding:
        """Return a table of what each relation changes. It starts at zero, and stays so for an unknown relation."""
        return nn.Embedding.from_pretrained(torch.zeros(self.known_relations + 1, width), freeze=False, padding_idx=0)

    def relation_rows(self, relations: Indices) -> Tensor:
        return self.tensor(np.where((relations >= 0) & (relations < self.known_relations), relations + 1, 0))

    def tensor(self, array: Any) -> Tensor:
        return torch.from_numpy(array).to(self.update_rates.device)

    def forward(self, described: Described) -> tuple[Tensor, Tensor]:
        """Return the sources' embeddings, [queries, WIDTH], and log alpha, [queries, targets]."""
        queries = described.queries
        sources = self._embed(queries.sources, described.source_records, _REDONE if self.training else 0)
        # A fact is asked both ways, so both of its updates get a gradient as a source's. An item is never a source.
        targets = self._embed(
            described.targets, described.target_records, self.training and not self.history.relational
        )
        diagonal, offset, mix = self.in_matrix(self.relation_rows(queries.relations)).split([WIDTH, WIDTH, _BASES], 1)
        mixed = (self.bases(sources).view(-1, WIDTH, _BASES) * mix[:, None]).sum(2)
        return sources, (targets * (sources * (1 + diagonal) + mixed + offset)[:, None]).sum(2)

    def _embed(self, nodes: Indices, records: Indices, redone: int) -> Tensor:
        """Return the nodes' embeddings after their `records`, redoing the last `redone` updates."""
        established = self.history.counts(records) >= _MIN_EVENTS
        rows = self.tensor(self.node_rows[np.minimum(nodes, len(self.node_rows) - 1)] * established)
        if self.training:
            rows = rows * (torch.rand(rows.shape, device=rows.device) > _VECTOR_DROPOUT)
        return self.vectors(rows) + self._state(records, redone)

    def _state(self, records: Indices, redone: int) -> Tensor:
        if not redone:
            return self.tensor(self.states.take(records, axis=0))
        history = self.history
        rows, previous = history.records.take(records, axis=0), history.links[records, NODE, PREVIOUS]
        gaps = np.where(previous >= 0, history.ticks[records] - history.ticks[previous], history.clock.span)
        gaps = (np.log1p(np.clip(gaps, 0, history.clock.span)) / math.log1p(history.clock.span)).astype(np.float32)
        state, other = self._state(previous, redone - 1), self._embed(rows[..., TARGET], rows[..., TARGET_RECORD], 0)
        scale, bias = self.in_update(self.relation_rows(rows[..., RELATION])).split(WIDTH, -1)
        inputs = torch.cat([state, other * (1 + scale), self.tensor(gaps)[..., None]], -1)
        return (
            state.lerp(torch.tanh(self.update(inputs) + bias), self.update_rates) * self.tensor(records >= 0)[..., None]
        )

    def replay(self, start: int = 0) -> None:
        """Compute the states from record `start` on, with the present weights."""
        history = self.history
        self.states = with_room(self.states, history.size)
        weights = self.vectors.weight, self.in_update.weight, self.update.weight, self.update.bias
        vectors, in_update, weight, bias = (one.detach().cpu().numpy() for one in weights)
        log = history.records, history.links, history.ticks, history.clock.span
        _replay(self.states, *log, self.node_rows, vectors, in_update, weight, bias, start, history.size)


def choose_vector_rows(history: History, end: int, nodes: Indices) -> Indices:
    """Give rows from 1 to the busiest of `nodes` in the records below `end`, and row 0 to every other node."""
    counts = np.bincount(history.records[:end, TARGET], minlength=nodes.max() + 1)
    busiest = nodes[np.argsort(-counts[nodes], kind="stable")[:_MAX_VECTORS]]
    busiest = busiest[counts[busiest] >= _MIN_EVENTS]
    rows = np.zeros(len(counts) + 1, np.int32)
    rows[busiest] = 1 + np.arange(len(busiest))
    return rows


def check_vector_rows(rows: Any) -> Indices:
    """Check the rows in a model's file, since the kernel checks no index."""
    rows = indices(rows)
    if rows.ndim != 1 or not 0 <= rows.min() <= rows.max() <= _MAX_VECTORS:
        raise ValueError("a node's vector is out of range")
    return rows


@fastmath_kernel
def _replay(
    states: Features,
    records: Indices,
    links: Indices,
    ticks: Reals,
    span: float,
    node_rows: Indices,
    vectors: Features,
    in_update: Features,
    weight: Features,
    bias: Features,
    start: int,
    end: int,
) -> None:
    """The update of `Coevolution._state`, for one record after another."""
    inputs = np.empty(2 * WIDTH + 1, np.float32)
    for record in range(start, end):
        previous, other = links[record, NODE, PREVIOUS], records[record, TARGET_RECORD]
        row = node_rows[min(records[record, TARGET], len(node_rows) - 1)] * (links[other, NODE, COUNT] >= _MIN_EVENTS)
        relation = records[record, RELATION] + 1 if records[record, RELATION] + 1 < len(in_update) else 0
        for at in range(WIDTH):
            inputs[at] = states[previous, at]
            inputs[WIDTH + at] = (vectors[row, at] + states[other, at]) * (1 + in_update[relation, at])
        inputs[-1] = math.log1p(min(ticks[record] - ticks[previous], span)) / math.log1p(span) if previous >= 0 else 1
        for at in range(WIDTH):
            total = bias[at] + in_update[relation, WIDTH + at]
            for column in range(2 * WIDTH + 1):
                total += weight[at, column] * inputs[column]
            states[record, at] = inputs[at] + _UPDATE_RATES[at] * (math.tanh(total) - inputs[at])
