"""The `ortools` solver for fleets: the routing library with guided local search, started from `savings`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from ortools.constraint_solver import pywrapcp, routing_enums_pb2

from greedyq.problems.kernels.arrays import Indices
from greedyq.problems.vrp.fleet import Fleet
from greedyq.problems.vrp.plan import Plan, joined, routes_of
from greedyq.solvers.base import Answer, SkippedError, SolverContext
from greedyq.solvers.types import PROBE, Settings
from greedyq.solvers.vrp import classics
from greedyq.solvers.vrp.integers import IntegerFleet, require_room

_SECONDS_PER_ENTRY = 6e-7  # to pass the matrices and set the model up
_OVERRUN_SECONDS_PER_ENTRY = 6e-8  # how late the library stops after its time limit
_WORK_PER_SOLUTION_PER_NODE = 15  # converts a work_limit to the library's solution limit
_WORK_PER_FAILURE = 5
_LEAST_FAILURES = 100
_SPARE_VEHICLES = 4  # of each type, beyond those that the start suggests. Each vehicle slows the library.


def solve(context: SolverContext[Fleet]) -> Answer:
    if context.solver == PROBE:
        raise SkippedError("the routing library cannot prove optimality")
    require_room(context, _SECONDS_PER_ENTRY)
    fleet = context.instance
    start = context.better(classics.clarke_wright(context).solution)
    context.offer(lambda: start, urgent=True)
    if context.good_enough:
        return Answer(start, context.bound if context.solved else None)
    model = _Model(fleet, Plan(fleet, start))
    routing = model.routing
    least = np.inf

    def at_solution() -> None:
        nonlocal least
        if (cost := routing.CostVar().Max()) < least:
            least = cost
            context.offer(lambda: model.read(lambda variable: variable.Value()))
        if context.good_enough or context.callback.stopped():
            routing.CancelSearch()

    routing.AddAtSolutionCallback(at_solution)
    parameters = pywrapcp.DefaultRoutingSearchParameters()
    parameters.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.PARALLEL_CHEAPEST_INSERTION
    parameters.local_search_metaheuristic = routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
    if (work_limit := context.options.work_limit) is not None:
        parameters.solution_limit = max(1, work_limit // (_WORK_PER_SOLUTION_PER_NODE * fleet.size))
        # Where no move is feasible, the library finds no solution, and would run until the time limit.
        routing.AddSearchMonitor(routing.solver().FailuresLimit(_LEAST_FAILURES + work_limit // _WORK_PER_FAILURE))
    parameters.time_limit.FromMicroseconds(int(1e6 * context.options.time_limit))
    routing.CloseModelWithParameters(parameters)
    first = routing.ReadAssignmentFromRoutes(model.routes(start), True)  # None if rounding made the start infeasible
    seconds = context.search_seconds - _OVERRUN_SECONDS_PER_ENTRY * fleet.size**2
    parameters.time_limit.FromMicroseconds(max(1000, int(1e6 * seconds)))
    best = routing.SolveFromAssignmentWithParameters(first, parameters)
    settings: Settings = {"method": "routing, guided local search"}
    solution = start if best is None else model.read(best.Value)
    return Answer(solution, cut_short=context.callback.stopped(), settings=settings)


class _Model:
    """It has one more node than the instance, which is free to reach, and where open routes end."""

    def __init__(self, fleet: Fleet, start: Plan) -> None:
        self._fleet = fleet
        whole = IntegerFleet(fleet)
        wanted = len(start.vehicles) + len(start.vehicles) // 5 + _SPARE_VEHICLES
        self._types = types = np.repeat(np.arange(len(whole.counts)), np.minimum(whole.counts, wanted))
        ends = fleet.ends[types] % (fleet.size + 1)
        self._manager = pywrapcp.RoutingIndexManager(
            fleet.size + 1, len(types), fleet.starts[types].tolist(), ends.tolist()
        )
        self.routing = routing = pywrapcp.RoutingModel(self._manager)
        routing.SetArcCostEvaluatorOfAllVehicles(routing.RegisterTransitMatrix(np.pad(whole.costs, (0, 1)).tolist()))
        for vehicle, cost in enumerate(whole.fixed_costs[types].tolist()):
            routing.SetFixedCostOfVehicle(cost, vehicle)
        for kind, (demands, capacities) in enumerate(zip(whole.demands.T, whole.capacities[types].T, strict=True)):
            transits = routing.RegisterUnaryTransitVector([*demands.tolist(), 0])
            routing.AddDimensionWithVehicleCapacity(transits, 0, capacities.tolist(), True, f"load {kind}")
        if fleet.timed:
            self._add_times(whole)
        for node in np.setdiff1d([*fleet.depots, fleet.size], [*fleet.starts, *ends]).tolist():
            routing.AddDisjunction([self._manager.NodeToIndex(node)], 0)
            routing.ActiveVar(self._manager.NodeToIndex(node)).SetValue(0)
        # Optional stops slow the library, so they are optional only if the start leaves some out.
        if len(start.unserved):
            for stop in fleet.stops.tolist():
                routing.AddDisjunction([self._manager.NodeToIndex(stop)], whole.penalty)

    def _add_times(self, whole: IntegerFleet) -> None:
        routing = self.routing
        steps = np.pad(whole.times, (0, 1)) + np.append(whole.service_times, 0)[:, None]
        routing.AddDimension(routing.RegisterTransitMatrix(steps.tolist()), whole.horizon, whole.horizon, False, "time")
        time = routing.GetDimensionOrDie("time")
        for stop in self._fleet.stops.tolist():
            time.CumulVar(self._manager.NodeToIndex(stop)).SetRange(*whole.windows[stop].tolist())
        for vehicle, index in enumerate(self._types):
            for end in (routing.Start(vehicle), routing.End(vehicle)):
                time.CumulVar(end).SetRange(*whole.shifts[index].tolist())
            if whole.max_durations[index] < whole.horizon:
                time.SetSpanUpperBoundForVehicle(int(whole.max_durations[index]), vehicle)

    def routes(self, solution: Indices) -> list[list[int]]:
        """Each vehicle's stops, in the library's numbers."""
        routes: list[list[int]] = [[] for _ in self._types]
        free = np.searchsorted(self._types, np.arange(len(self._fleet.counts)))
        for index, stops in routes_of(solution):
            routes[free[index]] = list(map(self._manager.NodeToIndex, stops.tolist()))
            free[index] += 1
        return routes

    def read(self, value: Callable[[Any], int]) -> Indices:
        routes = []
        for vehicle, index in enumerate(self._types.tolist()):
            stops = []
            position = value(self.routing.NextVar(self.routing.Start(vehicle)))
            while not self.routing.IsEnd(position):
                stops.append(self._manager.IndexToNode(position))
                position = value(self.routing.NextVar(position))
            routes.append((index, stops))
        return Plan(self._fleet, joined(routes)).without_faults()
