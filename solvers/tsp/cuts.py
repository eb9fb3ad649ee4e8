"""Finds subtour and comb inequalities that a fractional tour violates.

Both say that a tour crosses the borders of some sets of nodes often enough. It crosses the border of any one set at
least twice. A comb is a *handle* and an odd number k of disjoint *teeth*, each partly inside the handle.
A tour crosses those borders at least 3k + 1 times in all (Groetschel and Padberg, 1979).

The search works on groups of nodes whose border is crossed exactly twice. A violated inequality on the groups is one on
the nodes too.
"""

from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Flags, Indices, Reals, wide
from greedyq.problems.kernels.jit import helper, inner, kernel
from greedyq.problems.kernels.rng import RngState, randint
from greedyq.problems.libraries import sparse
from greedyq.solvers.budget import Budget
from greedyq.solvers.common.branch_and_cut.rows import Rows
from greedyq.solvers.common.branch_and_cut.tree import LEAST_VIOLATION

_ZERO = 1e-7
_MAX_SUBTOURS = 200  # in one round
_MAX_COMBS = 30
_MAX_SETS = 2000  # that one call of a kernel returns
_MAX_HANDLE_GROUPS = 60
# For each attempt at combs, the chance of merging two groups that a whole edge joins. The first only shortens paths.
_MERGE_CHANCES = -1.0, 0.0, 0.15, 0.3, 0.15, 0.5
_CALL_WORK = 60
_PAIRS_PER_WORK = 300


class Cuts(NamedTuple):
    """Inequalities, each on one set or on the sets of a comb."""

    members: Flags  # [sets, nodes]
    sizes: Indices  # [inequalities]: the number of sets of each, in order

    @property
    def least(self) -> Reals:
        return np.where(self.sizes == 1, 2.0, 3.0 * self.sizes - 2)

    def take(self, kept: Flags) -> "Cuts":
        return Cuts(self.members[kept.repeat(self.sizes)], self.sizes[kept])

    def then(self, other: "Cuts") -> "Cuts":
        return Cuts(np.concatenate([self.members, other.members]), np.concatenate([self.sizes, other.sizes]))

    def rows(self, edges: Indices) -> Rows:
        """For each inequality, the number of its borders that each edge crosses."""
        return Rows(
            sparse.csr_array(_crossings(self.members, self.sizes, edges), (len(self.sizes), len(edges))), self.least
        )


def violated_cuts(size: int, edges: Indices, values: Reals, rng_state: RngState, budget: Budget) -> Cuts | None:
    """Every subtour inequality holds if there is no result. The search for combs is a heuristic."""
    used = values > _ZERO
    edges = edges[used]
    values = values[used]
    found = _on_groups(size, edges, values, 0.0, rng_state, budget, combs=False)
    if len(found.sizes):
        return _most_violated(found, edges, values, _MAX_SUBTOURS)
    for chance in _MERGE_CHANCES:
        found = found.then(_on_groups(size, edges, values, chance, rng_state, budget, combs=True))
        if chance >= 0 and len(found.sizes) >= _MAX_COMBS:
            break
    return _most_violated(found, edges, values, _MAX_COMBS) if len(found.sizes) else None


def _on_groups(
    size: int, edges: Indices, values: Reals, chance: float, rng_state: RngState, budget: Budget, combs: bool
) -> Cuts:
    group, weight = _shrink(size, edges, values, chance, rng_state)
    members = np.zeros((_MAX_SETS, len(weight)), np.bool_)
    sizes = np.ones(_MAX_SETS, np.int32)
    count = _combs(weight, members, sizes) if combs else _subtours(weight, members)
    budget.work += (
        _CALL_WORK + (size**2 / 4 + len(weight) ** 2 * min(len(weight), _MAX_HANDLE_GROUPS)) / _PAIRS_PER_WORK
    )
    return Cuts(np.ascontiguousarray(members[: sizes[:count].sum(), group]), sizes[:count])


def _most_violated(cuts: Cuts, edges: Indices, values: Reals, most: int) -> Cuts:
    """Of the inequalities that are alike on the edges in use, only one is kept."""
    matrix, least = cuts.rows(edges)
    distinct = np.unique(matrix @ np.sqrt(np.arange(2.0, 2 + len(edges))), return_index=True)[1]
    depth = ((least - matrix @ values) / np.sqrt(cuts.sizes))[distinct]
    kept = np.zeros(len(least), np.bool_)
    kept[distinct[np.argsort(-depth, kind="stable")[:most]]] = True
    return cuts.take(kept)


@kernel
def _crossings(members: Flags, sizes: Indices, edges: Indices) -> tuple[Reals, Indices, Indices]:
    """The arrays of `Cuts.rows`, in compressed sparse row format. O(sets * edges)."""
    counts = np.zeros((len(sizes), len(edges)), np.int16)
    first = entries = 0
    for cut in range(len(sizes)):
        for row in range(first, first + sizes[cut]):
            for edge in range(len(edges)):
                counts[cut, edge] += members[row, np.uint32(edges[edge, 0])] != members[row, np.uint32(edges[edge, 1])]
        first += sizes[cut]
        for edge in range(len(edges)):
            entries += counts[cut, edge] > 0
    coefficients = np.empty(entries)
    columns = np.empty(entries, np.int32)
    offsets = np.zeros(len(sizes) + 1, np.int32)
    entries = 0
    for cut in range(len(sizes)):
        for edge in range(len(edges)):
            if counts[cut, edge]:
                coefficients[entries] = counts[cut, edge]
                columns[entries] = edge
                entries += 1
        offsets[cut + 1] = entries
    return coefficients, columns, offsets


@kernel
def _shrink(size: int, edges: Indices, values: Reals, chance: float, rng_state: RngState) -> tuple[Indices, Reals]:
    """Merge groups that a whole edge joins. Returns each node's group, and the weights [groups, groups] between them.

    Two groups are merged if a third has a whole edge to their union, which hides no subtour (Padberg and Rinaldi,
    1990), and otherwise with this `chance`. With a negative chance that edge must lead to just one of the two.
    """
    group = np.arange(size).astype(np.int32)
    while True:
        # `ends` lists each group's neighbours: those of group g are at `first[g]`, then at `following` of that.
        first = np.full(size, -1, np.int32)
        following = np.empty(2 * len(edges), np.int32)
        ends = np.empty(2 * len(edges), np.int32)
        for arc in range(2 * len(edges)):
            tail = group[edges[arc // 2, arc % 2]]
            ends[arc] = group[edges[arc // 2, 1 - arc % 2]]
            if ends[arc] != tail:
                following[arc] = first[tail]
                first[tail] = arc
        target = np.full(size, -1, np.int32)
        reach = np.zeros(size)
        merged = False
        offset = randint(rng_state, size)
        for step in range(size):
            one = (step + offset) % size
            if first[one] < 0 or target[one] >= 0:
                continue
            _add_neighbors(first, following, ends, values, one, reach, 1.0)
            other = _whole_neighbor(first, following, ends, one, reach, target, -1)
            if other >= 0:
                if chance >= 0:
                    _add_neighbors(first, following, ends, values, other, reach, 1.0)
                reach[one] = reach[other] = 0.0
                third = _whole_neighbor(first, following, ends, one, reach, target, other)
                if third < 0 and chance >= 0:
                    third = _whole_neighbor(first, following, ends, other, reach, target, one)
                if third >= 0 or randint(rng_state, 1000) < 1000 * chance:
                    target[one] = target[other] = one
                    merged = True
                    if third >= 0:
                        target[third] = third
                _add_neighbors(first, following, ends, values, other, reach, 0.0)
            _add_neighbors(first, following, ends, values, one, reach, 0.0)
        if not merged:
            return _between_groups(group, edges, values)
        for node in range(size):
            if target[group[node]] >= 0:
                group[node] = target[group[node]]
        chance *= 0.7


@inner
def _add_neighbors(
    first: Indices, following: Indices, ends: Indices, values: Reals, group: int, reach: Reals, factor: float
) -> None:
    """Add the group's edges to `reach`, or with a factor of 0 clear their entries."""
    arc = first[group]
    while arc >= 0:
        reach[ends[arc]] = factor * (reach[ends[arc]] + values[arc // 2])
        arc = following[arc]


@inner
def _whole_neighbor(
    first: Indices, following: Indices, ends: Indices, group: int, reach: Reals, target: Indices, apart: int
) -> int:
    """A neighbour other than `apart` whose `reach` is 1, and which this pass has not touched. -1 if there is none."""
    arc = first[group]
    while arc >= 0:
        if ends[arc] != apart and target[ends[arc]] < 0 and abs(reach[ends[arc]] - 1) < _ZERO:
            return wide(ends[arc])
        arc = following[arc]
    return -1


@helper
def _between_groups(group: Indices, edges: Indices, values: Reals) -> tuple[Indices, Reals]:
    number = np.full(len(group), -1, np.int32)
    count = 0
    for node in range(len(group)):
        if number[group[node]] < 0:
            number[group[node]] = count
            count += 1
        group[node] = number[group[node]]
    weight = np.zeros((count, count))
    for edge in range(len(edges)):
        one, other = group[edges[edge, 0]], group[edges[edge, 1]]
        if one != other:
            weight[one, other] += values[edge]
            weight[other, one] += values[edge]
    return group, weight


@kernel
def _subtours(weight: Reals, members: Flags) -> int:
    """Write the violated cuts that the minimum cut algorithm of Stoer and Wagner (1997) meets, and return their number.

    It changes `weight`. O(groups^3).
    """
    size = len(weight)
    merged_into = np.arange(size)
    alive = np.arange(size)
    attached = np.empty(size)
    count = 0
    for left in range(size, 1, -1):
        attached[:] = 0.0
        for place in range(1, left):
            nearest = place
            for later in range(place, left):
                attached[alive[later]] += weight[alive[place - 1], alive[later]]
                if attached[alive[later]] > attached[alive[nearest]]:
                    nearest = later
            alive[place], alive[nearest] = alive[nearest], alive[place]
        last, before = alive[left - 1], alive[left - 2]
        is_violated = attached[last] < 2 - LEAST_VIOLATION and count < len(members)
        for group in range(size):
            weight[before, group] += weight[last, group]
            weight[group, before] = weight[before, group]
            if merged_into[group] == last:
                merged_into[group] = before
                if is_violated:
                    members[count, group] = True
        count += is_violated
    return count


@kernel
def _combs(weight: Reals, members: Flags, sizes: Indices) -> int:
    """Write violated combs whose teeth are pairs of groups, and return their number.

    An edge of weight x on the handle's border adds x to the comb's slack, or 1 - x as a tooth, and the slack starts at
    -1. So a handle grows from each group, always by the neighbour that leaves the least sum of the smaller of those.
    """
    size = len(weight)
    neighbors = np.full((size, size), -1, np.int32)  # each list ends with -1
    total = np.zeros(size)  # of each group's edges, in the slack
    for one in range(size):
        degree = 0
        for other in range(size):
            if weight[one, other] > 0:
                neighbors[one, degree] = other
                degree += 1
                total[one] += _least_slack(weight[one, other])
    attached = np.empty(size)  # the part of `total` that leads into the handle
    inside = np.empty(size, np.bool_)
    is_covered = np.zeros(size, np.bool_)
    reached = np.empty(size, np.int32)  # the handle, and then its neighbours
    partner = np.empty(size, np.int32)
    count = row = 0
    for seed in range(size):
        if is_covered[seed] or row + size >= len(members):
            continue
        attached[:] = 0.0
        inside[:] = False
        border = 0.0
        reached[0] = seed
        end = 1
        for place in range(min(size - 3, _MAX_HANDLE_GROUPS)):
            if place == end:
                break
            for later in range(place + 1, end):
                one, other = reached[place], reached[later]
                if total[other] - 2 * attached[other] < total[one] - 2 * attached[one]:
                    reached[place], reached[later] = other, one
            newest = reached[place]
            inside[newest] = True
            border += total[newest] - 2 * attached[newest]
            handle = reached[: place + 1]
            if border < 1 - LEAST_VIOLATION and place > 1 and _match_teeth(weight, neighbors, handle, inside, partner):
                sizes[count] = _write_comb(handle, partner, members[row:])
                row += sizes[count]
                count += 1
                for group in handle:
                    is_covered[group] = True
                break
            for other in neighbors[newest]:
                if other < 0:
                    break
                slack = _least_slack(weight[newest, other])
                if slack > _ZERO and not inside[other]:
                    if attached[other] == 0:
                        reached[end] = other
                        end += 1
                    attached[other] += slack
    return count


@inner
def _least_slack(weight: float) -> float:
    return max(0.0, min(weight, 1 - weight))


@inner
def _match_teeth(weight: Reals, neighbors: Indices, handle: Indices, inside: Flags, partner: Indices) -> bool:
    """Pair an odd number of the handle's groups with distinct groups outside. Returns whether the comb is violated."""
    partner[:] = -1
    slack = -1.0
    teeth = 0
    for one in handle:
        for other in neighbors[one]:
            if other < 0:
                break
            if inside[other]:
                continue
            slack += weight[one, other]
            if weight[one, other] > 0.5 and partner[one] < 0 and partner[other] < 0:
                partner[one], partner[other] = other, one
                slack += 1 - 2 * weight[one, other]
                teeth += 1
    if teeth % 2:
        return teeth >= 3 and slack < -LEAST_VIOLATION
    # Add or drop the tooth that changes the slack least.
    least = np.inf
    tail = head = 0
    for one in handle:
        for other in neighbors[one]:
            if other < 0:
                break
            is_free = partner[one] < 0 and partner[other] < 0 and not inside[other]
            if (is_free or partner[one] == other) and abs(1 - 2 * weight[one, other]) < least:
                least = abs(1 - 2 * weight[one, other])
                tail, head = one, other
    if slack + least >= -LEAST_VIOLATION:
        return False
    if partner[tail] == head:
        partner[tail] = -1
        return teeth > 3
    partner[tail] = head
    return teeth > 1


@inner
def _write_comb(handle: Indices, partner: Indices, members: Flags) -> int:
    """Write the handle and then the teeth, and return the number of sets."""
    count = 1
    for group in handle:
        members[0, group] = True
        if partner[group] >= 0:
            members[count, group] = members[count, partner[group]] = True
            count += 1
    return count
