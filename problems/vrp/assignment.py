"""Gives vehicles to routes that name none."""

import numpy as np

from greedyq.problems.errors import InfeasibleError
from greedyq.problems.kernels.arrays import Indices, indices
from greedyq.problems.libraries import optimize
from greedyq.problems.vrp.fleet import Fleet
from greedyq.problems.vrp.plan import Plan, joined


def with_vehicles(fleet: Fleet, routes: list[Indices]) -> Indices:
    """The cheapest feasible plan of these routes. If there is none, one with as few infeasible routes as can be."""
    if len(routes) > fleet.counts.sum():
        raise InfeasibleError(f"there are {len(routes):,} routes, but only {fleet.counts.sum():,} vehicles")
    return _assigned(fleet, routes)


def repaired(fleet: Fleet, routes: list[Indices]) -> Indices:
    """A feasible plan of as much of the routes as fits."""
    Plan(fleet, joined((0, route) for route in routes))  # which refuses a repeated stop
    longest_first = sorted(routes, key=len, reverse=True)
    kept = routes if len(routes) <= fleet.counts.sum() else longest_first[: fleet.counts.sum()]
    return Plan(fleet, _assigned(fleet, kept)).without_faults()


def _assigned(fleet: Fleet, routes: list[Indices]) -> Indices:
    solution = joined((0, route) for route in routes)
    if len(fleet.counts) == 1 or not routes:
        return solution
    costs = np.empty((len(routes), len(fleet.counts)))
    feasible = np.empty(costs.shape, bool)
    for index in range(len(fleet.counts)):
        plan = Plan(fleet, indices(np.where(solution < 0, -1 - index, solution)))
        costs[:, index] = plan.route_costs
        feasible[:, index] = plan.feasible_routes
    costs[~feasible] = 2 * costs.max(axis=1).sum() + 1
    types = costs.argmin(axis=1)
    if (np.bincount(types, minlength=len(fleet.counts)) > fleet.counts).any():
        vehicles = np.repeat(np.arange(len(fleet.counts)), np.minimum(fleet.counts, len(routes)))
        types = vehicles[optimize.linear_sum_assignment(costs[:, vehicles])[1]]
    return joined(zip(types.tolist(), routes, strict=True))
