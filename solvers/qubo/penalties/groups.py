"""Finds groups of variables of which a fixed number should be 1, as in one-hot and cardinality constraints.

The penalty `P (sum(x) - k) ** 2` couples every pair of a group by 2P, so a group is a clique of large couplings. A
variable may be in two groups, its *row* and its *column*, as in a permutation matrix.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.solvers.qubo.penalties.terms import Penalties, Terms

ROW, COLUMN = 0, 1
MAX_CELLS_PER_VARIABLE = 16  # if the rows and the columns cross more rarely, the columns are taken to be chance
_WEAKEST = 0.5  # a clique's couplings are above this fraction of its first
# Groups count if their penalties make up this much of the couplings' strength. Any large coupling is a pair.
MIN_SHARE = 0.2
_MIN_SHARE_WITH_PAIRS = 0.8


class Groups(NamedTuple):
    of: Indices  # [2, variables]: each variable's row and column, or -1. No row has the number of a column.
    weights: Reals  # [groups]: each one's P

    def penalties(self, state: Flags) -> Penalties:
        """The penalties for leaving the counts that the groups have in `state`."""
        sides, members = np.nonzero(self.of >= 0)
        places = self.of[sides, members], indices(members)
        coefficients = csr_array((np.ones(len(members)), places), (len(self.weights), len(state)))
        return Penalties(coefficients, coefficients @ state.astype(np.float64), self.weights)


def find_groups(terms: Terms) -> Groups:
    """The groups, or none if they would explain little of the couplings."""
    couplings = terms.couplings
    neighbors = couplings.indices.astype(np.int32, copy=False)
    group_of, to_seed = _cliques(indices(couplings.indptr), neighbors, couplings.data)
    rows, columns = (np.count_nonzero(np.bincount(side + 1)[1:]) for side in group_of)
    if rows * columns > MAX_CELLS_PER_VARIABLE * len(terms.linear):
        group_of[COLUMN] = -1
    grouped = group_of >= 0
    _, numbers, sizes = np.unique(group_of[grouped], return_inverse=True, return_counts=True)
    group_of[grouped] = numbers
    # Where the objective is sparse, the median is the penalty alone, and subtracting it leaves few couplings.
    ascending = to_seed[grouped][np.lexsort((to_seed[grouped], numbers))]
    medians = ascending[np.cumsum(sizes) - (sizes + 1) // 2]
    shares = medians**2 * sizes * (sizes - 1) / (terms.strength or 1.0)
    if shares[sizes > 2].sum() < MIN_SHARE and shares.sum() < _MIN_SHARE_WITH_PAIRS:
        return Groups(np.full_like(group_of, -1), np.zeros(0))
    return Groups(group_of, medians / 2)


@kernel
def _cliques(offsets: Indices, neighbors: Indices, couplings: Reals) -> tuple[Indices, Reals]:
    """Return `Groups.of`, and each member's coupling to the variable from which its clique grew.

    The search is breadth-first: a row's members look for their columns, and a column's for their rows. So the rows of
    a grid stay apart from its columns, even if all have one penalty. O(arcs).
    """
    size = len(offsets) - 1
    group_of = np.full((2, size), -1, np.int32)
    to_seed = np.zeros((2, size))
    tried = np.zeros((2, size), np.bool_)
    queue = np.empty(3 * size, np.int32)  # each entry is 2 * variable + side
    candidates = np.empty(size, np.int32)
    weakest = np.empty(size)  # each candidate's weakest coupling to the clique
    scratch = np.zeros(size)
    head = tail = groups = 0
    for root in range(size):
        queue[tail] = 2 * root + ROW
        tail += 1
        while head < tail:
            seed = queue[head] // 2
            side = queue[head] % 2
            head += 1
            if tried[side, seed] or group_of[side, seed] >= 0:
                continue
            tried[side, seed] = True
            crossing = group_of[1 - side, seed]
            count = 0
            strongest = -1
            first = 0.0
            for arc in range(offsets[seed], offsets[seed + 1]):
                other = neighbors[arc]
                if couplings[arc] > 0 and group_of[side, other] < 0:
                    candidates[count] = other
                    weakest[count] = to_seed[side, other] = couplings[arc]
                    if couplings[arc] > first and (crossing < 0 or group_of[1 - side, other] != crossing):
                        strongest = count
                        first = couplings[arc]
                    count += 1
            if strongest < 0:
                continue
            member = wide(seed)
            while True:
                group_of[side, member] = groups
                queue[tail] = 2 * member + 1 - side
                tail += 1
                if member != seed:
                    arcs = slice(offsets[member], offsets[member + 1])
                    count, strongest = _narrow(
                        candidates[:count], weakest, neighbors[arcs], couplings[arcs], _WEAKEST * first, scratch
                    )
                    if not count:
                        break
                member = wide(candidates[strongest])
            to_seed[side, seed] = 0.0
            groups += 1
    return group_of, to_seed


@inner
def _narrow(
    candidates: Indices, weakest: Reals, neighbors: Indices, couplings: Reals, floor: float, scratch: Reals
) -> tuple[int, int]:
    """Keep the candidates that are coupled above `floor` to a new member, which has these neighbours and couplings.

    Returns their number, and the place of the one whose weakest coupling is strongest. `scratch` holds zeros.
    """
    for arc in range(len(neighbors)):
        scratch[neighbors[arc]] = couplings[arc]
    count = strongest = 0
    for place in range(len(candidates)):
        coupling = min(weakest[place], scratch[candidates[place]])
        if coupling > floor:
            candidates[count] = candidates[place]
            weakest[count] = coupling
            if coupling > weakest[strongest]:
                strongest = count
            count += 1
    for neighbor in neighbors:
        scratch[neighbor] = 0.0
    return count, strongest
