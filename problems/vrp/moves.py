"""The small changes to a plan from which `keep` draws further answers."""

import numpy as np

from greedyq.problems.base import Moves
from greedyq.problems.kernels.arrays import Indices
from greedyq.problems.vrp.fleet import Fleet
from greedyq.problems.vrp.plan import Plan

_MOST_PAIRS = 1_000_000  # of a stop and a position. On a large plan, only the first stops are moved.
_MOST_CHECKED = 60  # of the cheapest moves


def relocations(fleet: Fleet, solution: Indices) -> Moves:
    """Move one stop to another position, or to a vehicle that is free."""
    plan = Plan(fleet, solution)
    free = np.flatnonzero(np.bincount(plan.vehicles, minlength=len(fleet.counts)) < fleet.counts)
    entries = np.append(plan.entries, -1 - free).astype(np.int32)
    tails = np.append(plan.tails, fleet.starts[free])
    heads = np.append(plan.heads, fleet.ends[free])
    legs = np.append(plan.leg_costs, -fleet.fixed_costs[free])
    moved = np.flatnonzero(entries >= 0)[: max(1, _MOST_PAIRS // len(entries))]
    saved = legs[moved - 1] + legs[moved] - fleet.costs(tails[moved - 1], heads[moved])
    rows, after = np.indices((len(moved), len(entries))).reshape(2, -1)
    stops = entries[moved[rows]]
    estimates = fleet.costs(tails[after], stops) + fleet.costs(stops, heads[after]) - legs[after] - saved[rows]
    elsewhere = np.flatnonzero((after != moved[rows]) & (after != moved[rows] - 1))
    found = []
    for pair in elsewhere[np.argsort(estimates[elsewhere], kind="stable")[:_MOST_CHECKED]]:
        origin = moved[rows[pair]]
        changed = np.delete(np.insert(entries, after[pair] + 1, stops[pair]), origin + (origin > after[pair]))
        if (neighbor := Plan(fleet, changed)).feasible_routes.all():
            found.append(neighbor)
    return Moves(np.array([neighbor.cost - plan.cost for neighbor in found]), lambda move: found[move].entries)
