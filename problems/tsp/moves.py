"""The 2-opt and Or-opt moves of a tour or path, for any costs."""

import numpy as np

from greedyq.problems.base import Moves
from greedyq.problems.common.cities import Cities
from greedyq.problems.kernels.arrays import Indices, Reals, indices

# Beyond 100 cities, only short segments are changed, and in a long tour only those at evenly spaced positions.
_MAX_SEGMENTS = 10_000
_MIN_SEGMENT_CITIES = 5  # segments of up to this many cities are changed in a tour of any size
_ROLLS = 1, 2, 3, -1, -2, -3  # Or-opt: this many cities go from a segment's end to its start, or the other way
_FREE_END = -1  # a virtual city at a path's end that the user did not fix; its legs cost nothing


def tour_moves(cities: Cities, tour: Indices) -> Moves:
    """Reverse a segment of the tour, or move up to three cities from one end of a segment to its other end."""
    head = [_FREE_END] * (not cities.closed and cities.start is None)
    tail = [tour[0]] if cities.closed else [_FREE_END] * (cities.end is None)
    stops = indices(np.concatenate([head, tour, tail]))  # the first and the last stop never move

    def cost(origins: np.ndarray, destinations: np.ndarray) -> Reals:
        """The costs between the stops at these positions."""
        pairs = np.column_stack([stops[origins], stops[destinations]])
        return np.where((pairs == _FREE_END).any(axis=1), 0.0, cities.costs(indices(np.maximum(pairs, 0))))

    positions = np.arange(len(stops) - 1)
    leg = cost(positions, positions + 1)
    # Running totals of the extra cost of travelling the legs backward. It is zero if the costs are symmetric.
    backward = np.concatenate([[0.0], np.cumsum(cost(positions + 1, positions) - leg)])
    longest = min(len(stops), max(_MIN_SEGMENT_CITIES, _MAX_SEGMENTS // len(stops)))
    spacing = max(1, len(stops) * longest // _MAX_SEGMENTS)
    first, span = (grid.ravel() for grid in np.meshgrid(positions[1::spacing], np.arange(1, longest)))
    inside = first + span < len(stops) - 1
    first, last = first[inside], (first + span)[inside]

    outer_legs = leg[first - 1] + leg[last]
    changes = [cost(first - 1, last) + cost(first, last + 1) + backward[last] - backward[first] - outer_legs]
    for roll in _ROLLS:
        new_first = np.clip(last + 1 - roll if roll > 0 else first - roll, first + 1, last)
        joins = cost(first - 1, new_first) + cost(last, first) + cost(new_first - 1, last + 1)
        changes.append(np.where(last - first >= abs(roll), joins - outer_legs - leg[new_first - 1], np.inf))
    change = np.concatenate(changes)
    possible = np.flatnonzero(np.isfinite(change))

    def apply(move: int) -> Indices:
        kind, segment = divmod(int(possible[move]), len(first))
        changed, part = stops.copy(), slice(first[segment], last[segment] + 1)
        changed[part] = np.roll(stops[part], _ROLLS[kind - 1]) if kind else stops[part][::-1]
        return changed[len(head) : len(head) + len(tour)]

    return Moves(change[possible], apply)
