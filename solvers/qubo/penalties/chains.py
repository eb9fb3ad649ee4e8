"""The kernel of the search under penalties: Metropolis steps whose moves are chains of up to four flips.

A chain sets a variable to 1, clears one in its row, clears one in its column, and sets the fourth corner of that
rectangle. It ends at the first flip after which the change in energy is acceptable. So it is a single flip where that
is cheap, a swap within a one-hot or cardinality group, or an exchange of two rows of a permutation.
"""

from typing import NamedTuple

import numpy as np

from greedyq.problems.kernels.arrays import Flags, Indices, Reals, wide
from greedyq.problems.kernels.jit import inner, kernel
from greedyq.problems.kernels.rng import RngState, exponential, next_state, randint
from greedyq.solvers.qubo.penalties.groups import COLUMN, ROW
from greedyq.solvers.qubo.penalties.model import Energy, Grid, Rows

_MAX_FLIPS = 4
_RIVALS = 3
# To try a flip, to update one of its constraints, to look up a coupling, and to update a neighbour's field.
_WORK_PER_FLIP, _WORK_PER_CONSTRAINT, _WORK_PER_LOOKUP, _WORK_PER_ARC = 0.008, 0.003, 0.02, 0.001
_WORK_PER_CHOICE = 0.02
_COPIED_PER_WORK = 2000  # the best state is copied at most once in the work of its size over this


class Walk(NamedTuple):
    """The current solution, with the sums that make a flip quick to evaluate."""

    state: Flags  # [variables]
    fields: Reals  # [variables]: what the objective gains if the variable goes from 0 to 1
    shortfalls: Reals  # [constraints]: the target less the sum
    members: Indices  # each line's variables, at `Grid.offsets`, with those at 1 first
    places: Indices  # [2, variables]: each variable's place in `members`, for its row and for its column
    ones: Indices  # [lines]: how many members are 1


@inner
def _violation(shortfall: float, slack_range: float) -> float:
    """By how much a constraint is missed, if its slack has the best value."""
    if slack_range:
        return shortfall - min(max(np.rint(shortfall), 0.0), slack_range)
    return shortfall


@inner
def _shift(energy: Energy, shortfalls: Reals, variable: int, sign: float) -> float:
    """Add `sign` to a variable in its constraints' sums, and return the change in their penalties."""
    offsets, constraints, coefficients = energy.coefficients
    change = 0.0
    for entry in range(offsets[variable], offsets[variable + 1]):
        constraint = constraints[entry]
        before = _violation(shortfalls[constraint], energy.slack_ranges[constraint])
        shortfalls[constraint] -= sign * coefficients[entry]
        after = _violation(shortfalls[constraint], energy.slack_ranges[constraint])
        change += energy.weights[constraint] * (after * after - before * before)
    return change


@inner
def _coupling(couplings: Rows, one: int, other: int) -> float:
    """Look up a coupling by binary search."""
    low = wide(couplings.offsets[one])
    count = wide(couplings.offsets[one + 1]) - low
    if not count:
        return 0.0
    while count > 1:
        half = count >> 1
        low += half * (couplings.columns[np.uint64(low + half)] <= other)
        count -= half
    return couplings.values[low] if couplings.columns[low] == other else 0.0


@inner
def _draw(grid: Grid, walk: Walk, line: int, value: bool, rng_state: RngState) -> int:
    """A random member of a line that has this value, or -1 if there is none."""
    first = wide(grid.offsets[line])
    count = wide(walk.ones[line])
    if not value:
        first += count
        count = grid.offsets[line + 1] - first
    return wide(walk.members[np.uint64(first + randint(rng_state, count))]) if count else -1


@inner
def _best_drawn(grid: Grid, walk: Walk, line: int, variable: int, rng_state: RngState) -> int:
    """Of a variable and a few others with its value in the line, the one whose flip lowers the objective most."""
    value = walk.state[variable]
    sign = -1.0 if value else 1.0
    for _ in range(_RIVALS):
        rival = _draw(grid, walk, line, value, rng_state)
        variable = rival if sign * walk.fields[rival] < sign * walk.fields[variable] else variable
    return variable


@inner
def _flip(energy: Energy, grid: Grid, walk: Walk, variable: int) -> int:
    """Flip a variable everywhere but in `walk.shortfalls`. Returns the number of its neighbours."""
    was_one = walk.state[variable]
    walk.state[variable] = not was_one
    for side in (ROW, COLUMN):
        line = grid.line_of[side, variable]
        if line >= 0:
            boundary = grid.offsets[line] + walk.ones[line] - was_one
            walk.ones[line] += -1 if was_one else 1
            displaced = walk.members[boundary]
            walk.members[walk.places[side, variable]] = displaced
            walk.places[side, displaced] = walk.places[side, variable]
            walk.members[boundary] = variable
            walk.places[side, variable] = boundary
    offsets, neighbors, couplings = energy.couplings
    sign = -1.0 if was_one else 1.0
    for arc in range(offsets[variable], offsets[variable + 1]):
        walk.fields[neighbors[arc]] += sign * couplings[arc]
    return wide(offsets[variable + 1] - offsets[variable])


@kernel
def metropolis(
    energy: Energy,
    grid: Grid,
    walk: Walk,
    best: Flags,
    behind: float,
    temperature: float,
    quota: float,
    rng_state: RngState,
    barriers: Reals,
) -> tuple[float, bool, float]:
    """Try a chain from each variable in turn, beginning at a random one, until the work reaches `quota`.

    `behind` is by how much the energy exceeds that of `best`. Returns its new value, whether `best` changed, and the
    work. If `barriers` is not empty, no move is made: it is filled with each chain's least change in energy.
    """
    size = len(best)
    chain = np.empty(_MAX_FLIPS, np.int64)
    signs = np.empty(_MAX_FLIPS)
    turn = randint(rng_state, size)
    work = copied_at = 0.0
    measured = 0
    improved = False
    while measured < len(barriers) or work < quota:
        turn = turn + 1 if turn + 1 < size else 0
        rng_state[0] = next_state(rng_state[0])
        acceptable = temperature * exponential(rng_state[0])
        measuring = measured < len(barriers)
        least = np.inf
        row = wide(grid.line_of[ROW, turn])
        column = wide(grid.line_of[COLUMN, turn])
        # Among many members, few pairs are worth swapping.
        is_choosy = column < 0 and walk.ones[row] > _RIVALS
        first = _best_drawn(grid, walk, row, turn, rng_state) if is_choosy else turn
        work += is_choosy * _WORK_PER_CHOICE
        in_row = in_column = -1
        separate = 0.0  # the change in energy, apart from the objective's couplings within the chain
        within = 0.0  # a lower bound on those
        length = cleared = 0
        accepted = False
        for step in range(_MAX_FLIPS):
            if step == 0:
                variable = first
            elif step == 1:
                if walk.state[first]:
                    break
                in_row = _draw(grid, walk, row, True, rng_state)
                if is_choosy:
                    in_row = _best_drawn(grid, walk, row, in_row, rng_state)
                variable = in_row
            elif step == 2:
                if column < 0:
                    break
                variable = in_column = _draw(grid, walk, column, True, rng_state)
                if in_column < 0 or in_column == in_row:
                    break
            else:
                other_row = wide(grid.line_of[ROW, in_column])
                if in_row >= 0 and other_row != row and len(grid.cells) and grid.line_of[COLUMN, in_row] >= 0:
                    variable = wide(grid.cells[other_row, grid.line_of[COLUMN, in_row] - len(grid.cells)])
                else:
                    variable = _draw(grid, walk, other_row, False, rng_state)
                if variable < 0 or variable == first or walk.state[variable]:
                    break
            if variable < 0:
                continue
            sign = -1.0 if walk.state[variable] else 1.0
            separate += sign * walk.fields[variable] + _shift(energy, walk.shortfalls, variable, sign)
            alike = cleared if sign < 0 else length - cleared
            within += alike * energy.lowest[variable] - (length - alike) * energy.highest[variable]
            chain[length] = variable
            signs[length] = sign
            length += 1
            cleared += sign < 0
            constraints = energy.coefficients.offsets[variable + 1] - energy.coefficients.offsets[variable]
            work += _WORK_PER_FLIP + _WORK_PER_CONSTRAINT * constraints
            if separate + within <= acceptable or measuring:
                within = 0.0
                for one in range(length):
                    for other in range(one):
                        within += signs[one] * signs[other] * _coupling(energy.couplings, chain[one], chain[other])
                        work += _WORK_PER_LOOKUP
                least = min(least, separate + within)
                accepted = least <= acceptable and not measuring
                if accepted:
                    break
        if measuring:
            barriers[measured] = least
            measured += 1
        for link in range(length):
            if accepted:
                work += _WORK_PER_FLIP + _WORK_PER_ARC * _flip(energy, grid, walk, chain[link])
            else:
                _shift(energy, walk.shortfalls, chain[link], -signs[link])
        if accepted:
            behind += least
        if behind < 0 and (work >= quota or (work - copied_at) * _COPIED_PER_WORK >= size):
            for variable in range(size):
                best[variable] = walk.state[variable]
            behind = 0.0
            copied_at = work
            improved = True
    return behind, improved, work
