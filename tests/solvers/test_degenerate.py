"""The smallest and flattest instances of every problem, through every solver.

A kernel checks no index, so run this with `NUMBA_BOUNDSCHECK=1` after changing one.
"""

from itertools import combinations, product

import pytest

from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.registry import solvers_for
from support.groups import GROUP_PROBLEMS
from support.questions import QUESTIONS
from support.reading import Read

SIZES = 1, 2, 3, 4, 5, 17


def graphs():
    """No edges, one edge, a path, a star and a clique, with weights of 1 and of 0."""
    for size, weight in product(SIZES, (1, 0)):
        nodes = list(range(size))
        pairs = list(combinations(nodes, 2))
        path = [pair for pair in pairs if pair[1] == pair[0] + 1]
        for edges in dict.fromkeys(map(tuple, ([], pairs[:1], path, pairs[: size - 1], pairs))):
            yield {"nodes": nodes, "edges": [[*edge, weight] for edge in edges]}


def set_systems():
    """Equal, disjoint and nested sets, with costs of 1 and of 0."""
    for size, cost in product(SIZES, (1, 0)):
        for members in (lambda _: [0], lambda at: [at], lambda at: list(range(at + 1))):
            sets = {f"set {at}": members(at) for at in range(size)}
            yield {"sets": sets, "costs": dict.fromkeys(sets, cost)}


def tours():
    """One place, a line, free legs, one-way costs and a road, as round trips and as paths."""
    for size in SIZES:
        cities = range(size)
        routes = [{}, {"closed": False}, {"closed": False, "start": 0}, {"start": 0, "end": size - 1}, {"visit": [0]}]
        kinds = (
            {"points": [[1, 1]] * size},
            {"points": [[city, 0] for city in cities]},
            {"points": [[city % 2, 0, 0] for city in cities]},
            {"matrix": [[0] * size] * size},
            {"matrix": [[(other - city) % size for other in cities] for city in cities], "directed": True},
            {"nodes": list(cities), "edges": [[city, city + 1, 1] for city in cities[:-1]]},
        )
        yield from ({"graph": graph, **route} for graph, route in product(kinds, routes))


def requests(problem):
    if problem == "tsp":
        return tours()
    inputs = set_systems() if problem in ("set_cover", "max_coverage") else graphs()
    choices = [{"budget": 1}, {"budget": 100}] if problem in ("max_coverage", "influence") else [{}]
    if problem in ("max_k_cut", "partition"):
        choices = [{"groups": 1}, {"groups": 3, "fixed": {"0": "a"}}]
    if problem == "communities":
        choices = [{}, {"groups": 1}]
    return ({"graph": graph, **options} for graph, options in product(inputs, choices))


@pytest.mark.parametrize("problem", ["tsp", *QUESTIONS, *GROUP_PROBLEMS])
def test_no_step_fails_on_a_degenerate_instance(problem):
    solvers = list(solvers_for(problem))
    for request in requests(problem):
        instance = Read({"problem": problem, **request}).instance
        # With a bound, the searches would stop before they began.
        searches = compare(PROBLEMS[problem], instance, solvers, Options(0.005, keep=3, prove=False))
        bounds = compare(PROBLEMS[problem], instance, ["greedy"], Options())
        steps = [*searches.steps.values(), *bounds.steps.values()]
        assert [(step.solver, step.reason) for step in steps if step.status == "failed"] == [], request
        assert searches.verdict is not None
