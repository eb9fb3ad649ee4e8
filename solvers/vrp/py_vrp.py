"""The `pyvrp` solver: PyVRP with its default settings."""

import warnings

import numpy as np
import pyvrp

from greedyq.problems.kernels.clock import now
from greedyq.problems.vrp.fleet import Fleet
from greedyq.problems.vrp.plan import Plan, joined
from greedyq.solvers.base import Answer, SolverContext
from greedyq.solvers.types import Settings
from greedyq.solvers.vrp import classics
from greedyq.solvers.vrp.integers import IntegerFleet, require_room

_SECONDS_PER_ENTRY = 4e-7  # to pass the matrices, find the neighbours and reach a first local optimum
_WORK_PER_ITERATION = 500


def solve(context: SolverContext[Fleet]) -> Answer:
    require_room(context, _SECONDS_PER_ENTRY)
    fleet = context.instance
    # Optional stops weaken the library, so they are optional only if the savings heuristic leaves some out.
    required = not len(Plan(fleet, classics.clarke_wright(context).solution).unserved)
    data = _problem_data(fleet, required)
    deadline = now() + context.search_seconds
    iterations_left = (context.options.work_limit or np.inf) / _WORK_PER_ITERATION

    def stop(_: int) -> bool:
        nonlocal iterations_left
        iterations_left -= 1
        return iterations_left < 0 or now() > deadline or context.callback.stopped()

    with warnings.catch_warnings(action="ignore"):  # it warns when it finds no feasible plan
        best = pyvrp.solve(data, stop, context.options.seed % 2**32, collect_stats=False).best
    routes = [
        (route.vehicle_type(), fleet.stops[[visit.idx for visit in route if visit.is_client()]])
        for route in best.routes()
    ]
    settings: Settings = {"method": "iterated local search", "seed": context.options.seed}
    return Answer(classics.mended(context, joined(routes)), cut_short=context.callback.stopped(), settings=settings)


def _problem_data(fleet: Fleet, required: bool) -> pyvrp.ProblemData:
    """It has one more depot than the instance, which is free to reach, and where open routes end."""
    whole = IntegerFleet(fleet)
    clients = [
        pyvrp.Client(
            stop,
            delivery=whole.demands[stop].tolist(),
            service_duration=whole.service_times[stop],
            tw_early=whole.windows[stop, 0],
            tw_late=whole.windows[stop, 1],
            prize=0 if required else whole.penalty,
            required=required,
        )
        for stop in fleet.stops.tolist()
    ]
    depots = [pyvrp.Depot(depot, service_duration=whole.service_times[depot]) for depot in fleet.depots.tolist()]
    depots.append(pyvrp.Depot(fleet.size))
    number_of = {node: number for number, node in enumerate(fleet.depots.tolist())}
    vehicles = [
        pyvrp.VehicleType(
            whole.counts[index],
            whole.capacities[index].tolist(),
            start_depot=number_of[fleet.starts[index]],
            end_depot=number_of.get(fleet.ends[index], len(number_of)),
            fixed_cost=whole.fixed_costs[index],
            tw_early=whole.shifts[index, 0],
            tw_late=whole.shifts[index, 1],
            shift_duration=whole.max_durations[index],
        )
        for index in range(len(whole.counts))
    ]
    locations = [pyvrp.Location(0, 0)] * (fleet.size + 1)
    return pyvrp.ProblemData(
        locations, clients, depots, vehicles, [np.pad(whole.costs, (0, 1))], [np.pad(whole.times, (0, 1))]
    )
