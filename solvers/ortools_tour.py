"""`ortools` for the TSP: CP-SAT where it can hope to prove the optimum, and otherwise the routing library."""

import numpy as np
from ortools.constraint_solver import pywrapcp, routing_enums_pb2

from greedyq.problems.arrays import Indices, Reals, indices
from greedyq.problems.tsp.cities import Cities
from greedyq.solvers import cp_sat, greedy
from greedyq.solvers.solver import Answer, SkippedError, Task

_PROVABLE_IN_A_SECOND = 45  # cities; it grows about as the cube root of the time
_PROOF_SHARE = 0.7  # of the time; if no proof comes, routing has the rest
_ENTRIES_PER_SECOND = 3_000_000  # of the matrix, to be converted and given a first tour
_MOST_CITIES = 6000  # the matrix passes through Python lists: about 2 GB


def solve(task: Task[Cities]) -> Answer:
    cities, limit = task.instance, task.options.time_limit
    if cities.size > _MOST_CITIES:
        raise SkippedError(f"its matrix would not fit in memory beyond {_MOST_CITIES:,} cities")
    if (needed := cities.size**2 / _ENTRIES_PER_SECOND) > limit:
        raise SkippedError(f"a matrix of {cities.size:,} cities needs a time_limit of at least {needed:.2g} s")
    start = greedy.solve(task).solution
    if cities.size == 1:
        return Answer(start, bound=0.0)

    matrix = _round_trip_matrix(cities)
    cycle = start if cities.closed else np.concatenate([indices([cities.size]), start])
    bound, cut_short = None, False
    if cities.size <= _PROVABLE_IN_A_SECOND * max(limit, 0.01) ** (1 / 3):
        cycle, bound, cut_short = _prove(task, matrix, _route(task, matrix, cycle, guided=False))
    if bound is None or cut_short:
        cycle = _route(task, matrix, cycle, guided=True)
    return Answer(cycle if cities.closed else cycle[1:], bound, cut_short)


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


def _prove(task: Task[Cities], matrix: Reals, cycle: Indices) -> tuple[Indices, float | None, bool]:
    tails, heads = np.nonzero(np.isfinite(matrix))
    model = cp_sat.new_model(len(tails))
    circuit = model.proto.constraints.add().circuit
    circuit.tails.extend(tails.tolist())
    circuit.heads.extend(heads.tolist())
    circuit.literals.extend(range(len(tails)))
    successor = np.empty_like(cycle)
    successor[cycle] = np.roll(cycle, -1)
    outcome = cp_sat.minimize(
        task, model, matrix[tails, heads], successor[tails] == heads, _PROOF_SHARE * task.remaining
    )
    successor[tails[outcome.values]] = heads[outcome.values]
    for step in range(1, len(cycle)):
        cycle[step] = successor[cycle[step - 1]]
    return cycle, outcome.bound, outcome.cut_short


def _route(task: Task[Cities], matrix: Reals, cycle: Indices, guided: bool) -> Indices:
    """Improve a cycle, keeping its first city: to a local optimum, or by guided local search until the deadline."""
    manager = pywrapcp.RoutingIndexManager(len(matrix), 1, int(cycle[0]))
    routing = pywrapcp.RoutingModel(manager)
    routing.SetArcCostEvaluatorOfAllVehicles(routing.RegisterTransitMatrix(_whole_costs(matrix, cycle).tolist()))
    parameters = pywrapcp.DefaultRoutingSearchParameters()
    if guided:
        parameters.local_search_metaheuristic = routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
    parameters.time_limit.FromMicroseconds(max(1000, int(1e6 * task.remaining)))
    routing.CloseModelWithParameters(parameters)
    first = routing.ReadAssignmentFromRoutes([[manager.NodeToIndex(city) for city in cycle[1:].tolist()]], True)
    if first is None or task.remaining <= 0:
        return cycle
    parameters.time_limit.FromMicroseconds(max(1000, int(1e6 * task.remaining)))
    best = routing.SolveFromAssignmentWithParameters(first, parameters)
    if best is None:
        return cycle
    improved, index = np.empty_like(cycle), routing.Start(0)
    for step in range(len(cycle)):
        improved[step], index = manager.IndexToNode(index), best.Value(routing.NextVar(index))
    return min(improved, cycle, key=lambda order: matrix[order, np.roll(order, -1)].sum())


def _whole_costs(matrix: Reals, cycle: Indices) -> np.ndarray:
    """The library truncates fractions. A leg dearer than a whole known cycle is as good as forbidden."""
    shifted = matrix - matrix.min()
    length = shifted[cycle, np.roll(cycle, -1)].sum() or 1.0
    return np.rint(np.minimum(shifted, 2 * length) / length * 2**32).astype(np.int64)
