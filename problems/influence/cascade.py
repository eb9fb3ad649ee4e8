"""An influence instance, and its simulation under the independent cascade model (Kempe, Kleinberg and Tardos, 2003).

A node that becomes active has one chance to activate the head of each of its arcs, with that arc's probability.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from greedyq.problems.common.knapsack import Knapsack
from greedyq.problems.kernels.arrays import Features, Indices, Reals, indices
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.libraries import sparse

# The number of simulated cascades doubles from the first figure to the second, until they have tried this many arcs.
MIN_CASCADES, MAX_CASCADES = 100, 12_800
ENOUGH_ARCS = 10_000_000
_MAX_REMEMBERED = 500  # results of simulations


class Arcs(NamedTuple):
    """Each node's outgoing or incoming arcs, in compressed sparse rows."""

    offsets: Indices  # [nodes + 1]
    ends: Indices  # [arcs], the node at the other end
    probabilities: Features  # [arcs]


class Spread(NamedTuple):
    """The expected number of active nodes at the end of a cascade, seeds included."""

    mean: float
    standard_error: float
    seeds: Indices
    gains: Reals  # [seeds], what each adds to those before it


@dataclass(frozen=True)
class Network(Knapsack):
    arcs: Indices  # [arcs, 2], from tail to head; there are no self-loops and no repeats
    probabilities: Reals  # [arcs]
    directed: bool  # if not, the second half of `arcs` is the first half reversed
    given: Indices = field(default_factory=lambda: indices([]))  # seeds that are paid for already, with `include`

    @property
    def edge_count(self) -> int:
        return len(self.arcs) if self.directed else len(self.arcs) // 2

    def traits(self) -> dict[str, float]:
        return {"nodes": self.size}

    @cached_property
    def is_certain(self) -> bool:
        """Whether every cascade from the same seeds is the same."""
        return bool(((self.probabilities == 0) | (self.probabilities == 1)).all())

    @cached_property
    def outgoing(self) -> Arcs:
        return self._by_end(0)

    @cached_property
    def incoming(self) -> Arcs:
        return self._by_end(1)

    def _by_end(self, end: int) -> Arcs:
        rows = sparse.csr_array((self.probabilities, (self.arcs[:, end], self.arcs[:, 1 - end])), (self.size,) * 2)
        return Arcs(indices(rows.indptr), indices(rows.indices), rows.data.astype(np.float32))

    @cached_property
    def _spreads(self) -> dict[bytes, Spread]:
        """The latest results, by their sorted seeds. An answer is scored several times, and solvers often agree."""
        return {}

    def spread(self, seeds: Indices, in_order: bool = False) -> Spread:
        """Estimate the spread by simulation. Each call draws the same random numbers, which no solver's sample uses.

        Without `in_order`, the result's gains may be for another order of the same seeds.
        """
        seeds, spreads = indices(seeds), self._spreads
        spread = spreads.get(key := np.sort(seeds).tobytes())
        if spread is None or (in_order and (spread.seeds != seeds).any()):
            gains = np.zeros(len(seeds))
            fewest, most = (1, 1) if self.is_certain else (MIN_CASCADES, MAX_CASCADES)
            sizes = _simulate(self.outgoing, seeds, fewest, most, gains)
            error = float(sizes.std(ddof=1)) / len(sizes) ** 0.5 if len(sizes) > 1 else 0.0
            if len(spreads) == _MAX_REMEMBERED:
                del spreads[next(iter(spreads))]
            spreads[key] = spread = Spread(float(sizes.mean()), error, seeds, gains / len(sizes))
        return spread


@inner
def _uniform(cascade: int, arc: int) -> float:
    """A number in [0, 1) that depends only on the arguments, by the SplitMix64 hash."""
    bits = ((np.uint64(cascade + 1) << np.uint64(32)) + np.uint64(arc)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@kernel
def _simulate(outgoing: Arcs, seeds: Indices, count: int, most: int, gains: Reals) -> Reals:
    """Return the size of each of `count` to `most` cascades, and add to `gains` the nodes that each seed newly reaches.

    Whether an arc fires depends only on the cascade's number, so all sets of seeds are compared on equal luck.
    """
    offsets, heads, probabilities = outgoing
    active_in, queue = np.full(len(offsets), -1, np.int32), np.empty(len(offsets), np.int32)
    sizes, cascade, tried = np.zeros(most), 0, 0
    while cascade < count:
        for rank in range(len(seeds)):
            if active_in[seeds[rank]] == cascade:
                continue
            queue[0], active_in[seeds[rank]], done, reached = seeds[rank], cascade, 0, 1
            while done < reached:
                node, done = queue[done], done + 1
                tried += 1 + offsets[node + 1] - offsets[node]
                for arc in range(offsets[node], offsets[node + 1]):
                    if _uniform(cascade, arc) < probabilities[arc] and active_in[heads[arc]] != cascade:
                        queue[reached], active_in[heads[arc]] = heads[arc], cascade
                        reached += 1
            gains[rank] += reached
            sizes[cascade] += reached
        cascade += 1
        if cascade == count and 2 * tried < ENOUGH_ARCS:
            count = min(2 * count, most)
    return sizes[:count]
