"""`ortools` for the TSP: CP-SAT where it can hope to prove the optimum, and otherwise the routing library."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from ortools.constraint_solver import pywrapcp, routing_enums_pb2

from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices
from greedyq.problems.kernels.clock import now
from greedyq.problems.tsp.cities import Cities
from greedyq.solvers.base import Answer, SkippedError, SolverContext
from greedyq.solvers.common import cp_sat, greedy
from greedyq.solvers.types import PROBE, Settings

_PROVABLE_IN_A_SECOND = 45  # cities; it grows about as the cube root of the time
_PROOF_SHARE = 0.7  # of the time; if no proof comes, routing has the rest
_ENTRIES_PER_SECOND = 3_000_000  # of the matrix, to be converted and given a first tour
_WORK_PER_SOLUTION = 50  # for each city
_WIND_DOWN_SECONDS = 3e-8  # for each entry: the library looks at its clock that much later
_CHRISTOFIDES_SECONDS = 5e-7  # for each entry
_MOST_CITIES = 6000  # the matrix passes through Python lists: about 2 GB


def solve(context: SolverContext[Cities]) -> Answer:
    cities, options = context.instance, context.options
    if cities.size > _MOST_CITIES:
        raise SkippedError(f"its matrix would not fit in memory beyond {_MOST_CITIES:,} cities")
    context.require(cities.size**2 / _ENTRIES_PER_SECOND, f"a matrix of {cities.size:,} cities")
    seconds = options.time_limit if options.work_limit is None else options.work_limit / 1e6
    provable = cities.size <= _PROVABLE_IN_A_SECOND * max(seconds, 0.01) ** (1 / 3)
    if context.solver == PROBE and not provable:
        raise SkippedError("routing proves nothing")
    tour = context.better(greedy.solve(context).solution)
    context.offer(lambda: tour)
    if cities.size == 1 or context.solved:
        return Answer(tour, 0.0 if cities.size == 1 else context.bound)

    matrix = _round_trip_matrix(cities)
    if not provable:
        tour = _route(context, matrix, tour, guided=True)
        settings: Settings = {"method": "routing, guided local search"}
        return Answer(tour, context.bound if context.solved else None, context.callback.stopped(), settings)
    answer = _prove(context, matrix, _route(context, matrix, tour, guided=False))
    if context.solved or not answer.cut_short:
        return answer
    settings = answer.settings | {"method": "CP-SAT, hinted, then routing"}
    return replace(answer, solution=_route(context, matrix, answer.solution, guided=True), settings=settings)


def _round_trip_matrix(cities: Cities) -> Reals:
    """Costs, infinite where a leg is forbidden. A path gets one more city, which closes it for free."""
    matrix = cities.matrix(indices(np.arange(cities.size)))
    if not cities.closed:
        matrix = np.pad(matrix, (0, 1))
        if cities.start is not None:
            matrix[-1, np.arange(len(matrix)) != cities.start] = np.inf
        if cities.end is not None:
            matrix[np.arange(len(matrix)) != cities.end, -1] = np.inf
    np.fill_diagonal(matrix, np.inf)
    return matrix


def _cycle(cities: Cities, tour: Indices) -> Indices:
    return tour if cities.closed else np.concatenate([indices([cities.size]), tour])


def _prove(context: SolverContext[Cities], matrix: Reals, tour: Indices) -> Answer:
    tails, heads = np.nonzero(np.isfinite(matrix))
    model = cp_sat.new_model(len(tails))
    circuit = model.proto.constraints.add().circuit
    circuit.tails.extend(tails.tolist())
    circuit.heads.extend(heads.tolist())
    circuit.literals.extend(range(len(tails)))
    hint = _cycle(context.instance, tour)
    successor = np.empty_like(hint)
    successor[hint] = np.roll(hint, -1)

    def decode(values: Flags) -> Indices:
        following, cycle = heads[values], hint.copy()
        for step in range(1, len(cycle)):
            cycle[step] = following[cycle[step - 1]]
        return cycle[-len(tour) :]

    return cp_sat.optimize(context, model, matrix[tails, heads], successor[tails] == heads, decode, _PROOF_SHARE)


def _route(context: SolverContext[Cities], matrix: Reals, tour: Indices, guided: bool) -> Indices:
    """Improve a tour, or the library's Christofides tour, keeping the first city.

    It goes to a local optimum, or by guided local search until the deadline.
    """
    cycle, deadline = (
        _cycle(context.instance, tour),
        now() + context.search_seconds - _WIND_DOWN_SECONDS * len(matrix) ** 2,
    )
    manager = pywrapcp.RoutingIndexManager(len(matrix), 1, int(cycle[0]))
    routing = pywrapcp.RoutingModel(manager)
    costs = _whole_costs(matrix, cycle)
    routing.SetArcCostEvaluatorOfAllVehicles(routing.RegisterTransitMatrix(costs.tolist()))
    parameters = pywrapcp.DefaultRoutingSearchParameters()
    parameters.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.CHRISTOFIDES
    if guided:
        parameters.local_search_metaheuristic = routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
    if context.options.work_limit is not None:
        parameters.solution_limit = max(1, context.options.work_limit // (_WORK_PER_SOLUTION * len(matrix)))
    parameters.time_limit.FromMicroseconds(max(1000, int(1e6 * (deadline - now()))))

    def read(value: Callable[[Any], int]) -> Indices:
        found, index = np.empty_like(cycle), routing.Start(0)
        for step in range(len(cycle)):
            found[step], index = manager.IndexToNode(index), value(routing.NextVar(index))
        return found[-len(tour) :]

    least = known = int(costs[cycle, np.roll(cycle, -1)].sum())

    def at_solution() -> None:
        nonlocal least
        if (cost := routing.CostVar().Max()) < least:
            least = cost
            context.offer(lambda: read(lambda variable: variable.Value()))
        if context.solved or context.callback.stopped():
            routing.CancelSearch()

    routing.AddAtSolutionCallback(at_solution)
    routing.CloseModelWithParameters(parameters)
    first_only = copy.deepcopy(parameters)
    first_only.solution_limit = 1
    affordable = context.instance.symmetric and now() + _CHRISTOFIDES_SECONDS * len(matrix) ** 2 < deadline
    first = routing.SolveWithParameters(first_only) if affordable else None
    # The library improves on its Christofides tour far sooner than on a greedy one, even a slightly shorter one.
    if first is not None and first.ObjectiveValue() < known * (1 if tour is context.options.initial_solution else 1.1):
        tour = read(first.Value)
    first = routing.ReadAssignmentFromRoutes(
        [list(map(manager.NodeToIndex, _cycle(context.instance, tour)[1:].tolist()))], True
    )
    if first is None or now() >= deadline or context.solved:
        return tour
    parameters.time_limit.FromMicroseconds(max(1000, int(1e6 * (deadline - now()))))
    best = routing.SolveFromAssignmentWithParameters(first, parameters)
    return (
        tour if best is None else min(read(best.Value), tour, key=partial(context.problem.objective, context.instance))
    )


def _whole_costs(matrix: Reals, cycle: Indices) -> np.ndarray:
    """The library truncates fractions. A leg dearer than a whole known cycle is as good as forbidden."""
    shifted = matrix - matrix.min()
    length = shifted[cycle, np.roll(cycle, -1)].sum() or 1.0
    return np.rint(np.minimum(shifted, 2 * length) / length * 2**32).astype(np.int64)
