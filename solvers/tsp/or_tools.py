"""The `ortools` solver for the TSP: CP-SAT where a proof of optimality is likely, otherwise the routing library."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from ortools.constraint_solver import pywrapcp, routing_enums_pb2

from greedyq.problems.common.cities import Cities
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices
from greedyq.problems.kernels.clock import now
from greedyq.solvers.base import Answer, SkippedError, SolverContext
from greedyq.solvers.common import cp_sat, greedy
from greedyq.solvers.types import PROBE, Settings

_CITIES_PROVABLE_IN_A_SECOND = 45  # the provable size grows roughly as the cube root of the time
_PROOF_SHARE = 0.7  # CP-SAT's fraction of the time; if it finds no proof, the routing library gets the rest
_ENTRIES_PER_SECOND = 3_000_000  # matrix entries per second, for converting the matrix and building a first tour
_WORK_PER_SOLUTION_PER_CITY = 50  # converts a work_limit to the routing library's solution limit
_OVERRUN_SECONDS_PER_ENTRY = 3e-8  # how late the routing library stops after its time limit, per matrix entry
_CHRISTOFIDES_SECONDS_PER_ENTRY = 5e-7
_MAX_CITIES = 6000  # the matrix is passed as Python lists, which take about 2 GB at this size


def solve(context: SolverContext[Cities]) -> Answer:
    cities, options = context.instance, context.options
    if cities.size > _MAX_CITIES:
        raise SkippedError(f"the cost matrix would not fit in memory beyond {_MAX_CITIES:,} cities")
    context.require(cities.size**2 / _ENTRIES_PER_SECOND, f"a matrix of {cities.size:,} cities")
    seconds = options.time_limit if options.work_limit is None else options.work_limit / 1e6
    provable = cities.size <= _CITIES_PROVABLE_IN_A_SECOND * max(seconds, 0.01) ** (1 / 3)
    if context.solver == PROBE and not provable:
        raise SkippedError("too many cities for CP-SAT, and the routing library cannot prove optimality")
    tour = context.better(greedy.solve(context).solution)
    context.offer(lambda: tour)
    if cities.size == 1 or context.good_enough:
        return Answer(tour, 0.0 if cities.size == 1 else context.bound if context.solved else None)

    matrix = _round_trip_matrix(cities)
    if not provable:
        tour = _route(context, matrix, tour, guided=True)
        settings: Settings = {"method": "routing, guided local search"}
        return Answer(tour, context.bound if context.solved else None, context.callback.stopped(), settings)
    answer = _prove(context, matrix, _route(context, matrix, tour, guided=False))
    if context.good_enough or not answer.cut_short:
        return answer
    settings = answer.settings | {"method": "CP-SAT, hinted, then routing"}
    return replace(answer, solution=_route(context, matrix, answer.solution, guided=True), settings=settings)


def _round_trip_matrix(cities: Cities) -> Reals:
    """The cost matrix, with infinity for forbidden legs. A path gets a virtual city that closes it at no cost."""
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
    """Improve `tour`, or the routing library's Christofides tour, without changing the first city.

    With `guided`, guided local search runs until the deadline. Otherwise the search stops at a local optimum.
    """
    cycle = _cycle(context.instance, tour)
    deadline = now() + context.search_seconds - _OVERRUN_SECONDS_PER_ENTRY * len(matrix) ** 2
    manager = pywrapcp.RoutingIndexManager(len(matrix), 1, int(cycle[0]))
    routing = pywrapcp.RoutingModel(manager)
    costs = _integer_costs(matrix, cycle)
    routing.SetArcCostEvaluatorOfAllVehicles(routing.RegisterTransitMatrix(costs.tolist()))
    parameters = pywrapcp.DefaultRoutingSearchParameters()
    parameters.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.CHRISTOFIDES
    if guided:
        parameters.local_search_metaheuristic = routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
    if context.options.work_limit is not None:
        parameters.solution_limit = max(1, context.options.work_limit // (_WORK_PER_SOLUTION_PER_CITY * len(matrix)))
    parameters.time_limit.FromMicroseconds(max(1000, int(1e6 * (deadline - now()))))

    def read(value: Callable[[Any], int]) -> Indices:
        found, index = np.empty_like(cycle), routing.Start(0)
        for step in range(len(cycle)):
            found[step], index = manager.IndexToNode(index), value(routing.NextVar(index))
        return found[-len(tour) :]

    best_cost = start_cost = int(costs[cycle, np.roll(cycle, -1)].sum())

    def at_solution() -> None:
        nonlocal best_cost
        if (cost := routing.CostVar().Max()) < best_cost:
            best_cost = cost
            context.offer(lambda: read(lambda variable: variable.Value()))
        if context.good_enough or context.callback.stopped():
            routing.CancelSearch()

    routing.AddAtSolutionCallback(at_solution)
    routing.CloseModelWithParameters(parameters)
    first_only = copy.deepcopy(parameters)
    first_only.solution_limit = 1
    affordable = context.instance.symmetric and now() + _CHRISTOFIDES_SECONDS_PER_ENTRY * len(matrix) ** 2 < deadline
    first = routing.SolveWithParameters(first_only) if affordable else None
    # The library improves on its Christofides tour far sooner than on a greedy one, even a slightly shorter one.
    max_ratio = 1 if tour is context.options.initial_solution else 1.1
    if first is not None and first.ObjectiveValue() < start_cost * max_ratio:
        tour = read(first.Value)
    first = routing.ReadAssignmentFromRoutes(
        [list(map(manager.NodeToIndex, _cycle(context.instance, tour)[1:].tolist()))], True
    )
    if first is None or now() >= deadline or context.good_enough:
        return tour
    parameters.time_limit.FromMicroseconds(max(1000, int(1e6 * (deadline - now()))))
    best = routing.SolveFromAssignmentWithParameters(first, parameters)
    return (
        tour if best is None else min(read(best.Value), tour, key=partial(context.problem.objective, context.instance))
    )


def _integer_costs(matrix: Reals, cycle: Indices) -> np.ndarray:
    """Scale the costs to integers, because the routing library truncates fractions.

    Costs are capped at twice the length of the known `cycle`, since no shorter tour can use such a leg.
    """
    shifted = matrix - matrix.min()
    length = shifted[cycle, np.roll(cycle, -1)].sum() or 1.0
    return np.rint(np.minimum(shifted, 2 * length) / length * 2**32).astype(np.int64)
