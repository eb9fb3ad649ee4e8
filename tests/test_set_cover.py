"""What is set cover's own. The tests that run on every problem cover the rest."""

import gzip

import numpy as np
import pytest
from reading import Read, refusal
from scipy.optimize import linprog
from test_api import assert_problem
from test_bounds import bounds

import greedyq
from greedyq.problems.limits import Limits
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.set_cover.generators import scattered
from greedyq.problems.set_cover.sets import Sets
from greedyq.service.runtime.settings import RequestLimits
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare

SETS = PROBLEMS["set_cover"]
GRAPH = {"sets": {"a": [1, 2], "b": [2, "x", 4], "c": [1, 4], "d": []}, "costs": {"a": 2, "b": 3, "c": 1.5, "d": 0}}
USUAL, RAILWAY = " 3 4\n2 3 1.5\n4\n2\n1 2 1 3\n3 2 3 4\n", "3 4\n2 1 1\n3 2 1 3\n1.5 2 2 3\n4 1 3\n"


def objectives(sets, *solvers, **options):
    return [result.objective for result in compare(SETS, sets, solvers, Options(600, prove=False, **options)).results]


def test_a_request_is_solved_checked_and_proven(api):
    request = {"problem": "set_cover", "graph": GRAPH}
    job = api.post("/v1/solve", json=request).json()
    assert (job["best"]["objective"], job["best"]["solution"], job["best"]["optimal"]) == (4.5, ["b", "c"], True)
    assert job["instance"] == {"nodes": 4, "edges": 7}
    assert {"learned", "learned_search", "greedy", "ortools"} < {result["solver"] for result in job["results"]}
    checked = api.post("/v1/evaluate", json=request | {"solution": ["a", "c"]}).json()
    assert (checked["feasible"], checked["reason"]) == (False, "the element 'x' is not covered")
    bare = request | {"graph": GRAPH | {"nodes": [1, "lost"]}}
    assert_problem(api.post("/v1/solve", json=bare), 422, "no set covers the element 'lost'")


@pytest.mark.parametrize(("text", "name"), [(USUAL, "or_library"), (RAILWAY, "or_library_rail")])
def test_both_or_library_layouts_read_alike(text, name):
    for data in (
        text,
        text.replace("\n", " "),
        text.replace("\n", "\r\n").encode("utf-16"),
        gzip.compress(text.encode()),
    ):
        read = Read(data, problem="set_cover")
        assert (read.input.format, read.labels, read.instance.costs.tolist()) == (name, [1, 2, 3, 4], [2, 3, 1.5, 4])
        assert read.instance.members.tolist() == [[0, 0], [1, 0], [1, 2], [2, 1], [2, 2], [3, 2]]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("3 2\n1 1\n1 1\n0\n1 2\n", "no set covers the element 2"),
        ("3 1\n5 1 2\n", "no set covers the element 1, nor 1 more"),
        (USUAL[:-3], "ends within element 3"),
        (USUAL + "7", "goes on after the last of its 3 elements"),
        (USUAL.replace("3 2 3 4", "3 2 3 5"), "element 3 names set 5"),
        (USUAL.replace("1.5", "-1"), "set 3 has a negative cost"),
        (USUAL.replace("1.5", "cheap"), "line 2: 'cheap' is not a number"),
        ("1 1\n1 1 1\n", "fits both"),
        ("from,to\na,b\n", "JSON or as an OR-Library file"),
        ("p edge 2 1\ne 1 2\n", "set_cover needs sets"),
        ('{"sets": [[1]]}', "graph.sets: expected an object"),
        ('{"sets": {}}', "empty"),
        ('{"sets": {"a": 1}}', "graph.sets['a']: expected a list"),
        ('{"sets": {"a": [1], "b": [1.5]}}', "graph.sets['b']: expected a label"),
        ('{"sets": {"a": ["\\ud800"]}}', "surrogate"),
        ('{"sets": {"a": [1]}, "costs": {"A": 1}}', "graph.costs: 'A' is not in graph.sets"),
        ('{"sets": {"a": [1]}, "costs": {"a": "1"}}', "graph.costs['a']: expected a number"),
        ('{"edges": [[1, 2]], "costs": {}}', "`sets` go with `costs`"),
        (f'{{"sets": {{"a": {[*range(1000)]}}}}}', "over the limit"),
        ("999 999\n1", "over the limit"),
    ],
)
def test_bad_input_names_its_cause(body, cause):
    assert cause in refusal(body, RequestLimits(input=Limits(nodes=1000)), problem="set_cover")


@pytest.mark.parametrize("problem", ["vertex_cover", "max_cut", "tsp"])
def test_other_problems_refuse_sets(problem):
    assert "the input gives sets" in refusal({"problem": problem, "graph": GRAPH})


def test_repeats_and_missing_costs_are_warned_of():
    read = Read({"problem": "set_cover", "graph": {"sets": {"a": [1, 1], "b": [1]}, "costs": {"a": 4}}})
    assert (read.instance.edge_count, read.instance.costs.tolist()) == (2, [4, 1])
    assert "count once" in read.warnings
    assert "such as 'b') cost 1" in read.warnings


def test_a_decimal_comma_that_the_format_lacks_is_warned_of():
    assert "decimal=comma was ignored" in Read(USUAL, problem="set_cover", decimal="comma").warnings


def test_python_sets_keep_their_own_names():
    sets = {1: {(0, 0), (0, 1)}, ("two",): [(0, 1)], "1": np.array([7, 8])}
    job = greedyq.solve(
        {"sets": sets, "costs": dict.fromkeys(sets, 2)}, "set_cover", solvers=["learned"], time_limit=60, draw=True
    )
    assert (job.solution, job.objective) == ([1, "1"], 4)
    assert job.drawing.elements == [(0, 0), (0, 1), 7, 8]


def test_many_elements_are_too_many_to_explain():
    job = greedyq.solve({"sets": {"a": range(50_000)}}, "set_cover", solvers=["greedy"], explain=True)
    assert (job.explanation, "40,000 edges" in job.warnings[0]) == (None, True)


def test_greedy_falls_into_the_textbook_trap_and_the_policy_does_not():
    rows = [(row, 30 * row + column) for row in range(2) for column in range(30)]
    blocks = [(1 + int(np.log2(column + 2)), element) for _, element in rows for column in [element % 30]]
    assert objectives(Sets.of(rows + blocks, np.ones(6)), "greedy", "learned") == [4, 2]


def test_pruning_drops_what_became_needless():
    members = [(0, 1), (0, 2), (1, 0), (1, 1), (2, 2), (2, 3)]
    assert objectives(Sets.of(members, [1, 2, 2]), "greedy", "pruned_greedy") == [5, 4]


def test_with_many_sets_the_bound_nears_the_linear_program_and_the_search_the_optimum():
    rng = np.random.default_rng(0)
    sets = Sets.of(scattered(rng, 1000, 100, 5000), rng.uniform(1, 100, 1000))
    rows = np.zeros((100, 1000))
    rows[sets.members[:, 1], sets.members[:, 0]] = -1
    relaxed, exact = (linprog(sets.costs, rows, -np.ones(100), integrality=whole).fun for whole in (0, 1))
    assert 0.995 * relaxed < max(bounds(SETS, sets)["linear relaxation"]) <= relaxed * (1 + 1e-9)
    assert objectives(sets, "greedy_search", work_limit=200_000) == pytest.approx([exact], rel=1e-4)
