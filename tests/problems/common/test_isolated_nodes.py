"""A header that declares ten million nodes, above a few lines."""

import contextlib
import json
import tracemalloc

import pytest

import greedyq
from greedyq.problems.errors import InputError
from greedyq.problems.registry import PROBLEMS
from greedyq.service.jobs.problem_options import option_names
from support.groups import GROUP_PROBLEMS
from support.reading import Read, refusal

PATH = "p edge 10000000 2\ne 7 9999999\ne 9999999 10000000\n"
NEED_THEM_ALL = "independent_set", "dominating_set", *GROUP_PROBLEMS


@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_instance_is_as_small_as_the_file_or_else_it_is_refused(problem):
    if problem in NEED_THEM_ALL:
        groups = {"groups": "2"} if "groups" in option_names(PROBLEMS[problem]) else {}
        assert "at most 100,000 may go unmentioned" in refusal(PATH, problem=problem, **groups)
        return
    options = {"budget": "4"} if "budget" in option_names(PROBLEMS[problem]) else {}
    options |= {"visit": "7,10000000"} if problem in ("tsp", "vrp") else {}
    options |= {"depot": "7"} if problem == "vrp" else {}
    text = "p hs 9999999 1\n7 9999999\n" if problem == "set_cover" else PATH
    assert Read(text, problem=problem, **options).instance.size < 10


@pytest.mark.parametrize(
    "text", [PATH, "10000000 2\n7 9999999 1\n9999999 10000000 1\n", f"{PATH}n 5 3\n"], ids=["dimacs", "gset", "weights"]
)
def test_the_answer_is_right_and_the_size_is_the_declared_one(text):
    job = greedyq.solve(text.encode(), "vertex_cover", solvers=["greedy"], time_limit=60)
    assert (job.solution, job.best.optimal, job.instance.nodes) == ([9999999], True, 10_000_000)


HUGE = {
    "dimacs": PATH,
    "dimacs with weights": f"{PATH}n 5 3\n",
    "gset": "10000000 1\n7 9 1\n",
    "qbsolv": "p qubo 0 9999999 1 0\n5 5 -1\n",
    "hitting set": "p hs 9999999 1\n7 9\n",
    "sparse square": "%%MatrixMarket matrix coordinate pattern general\n9999999 9999999 1\n1 2\n",
    "sparse wide": "%%MatrixMarket matrix coordinate pattern general\n1 9999999 1\n1 2\n",
    "sparse tall": "%%MatrixMarket matrix coordinate pattern general\n9999999 2 1\n1 2\n",
    "dense": "%%MatrixMarket matrix array real general\n7000 7000\n1\n",
    "railway": "9999990 1\n1 1 1\n",
    "metis": "9999999 1\n2\n1\n",
    "tsplib": "DIMENSION: 9999999\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n",
    "route matrix": '[{"originIndex": 6999, "duration": "1s"}]',
    "records with keys of their own": json.dumps([{f"k{at}": 1} for at in range(3000)]),
}


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("name", HUGE)
def test_a_declared_size_costs_no_memory(name, problem):
    def read():
        options = {"budget": "2"} if "budget" in option_names(PROBLEMS[problem]) else {}
        with contextlib.suppress(InputError):
            assert Read(HUGE[name], problem=problem, **options).instance.size <= 3000

    read()  # loads the modules and the model
    tracemalloc.start()
    try:
        read()
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_a_qubo_keeps_its_variables_numbers_and_its_declared_size():
    job = greedyq.solve(b"p qubo 0 9999999 1 0\n777 777 -1\n", "qubo", solvers=["ortools"], time_limit=60)
    assert (777 in job.solution, job.objective, job.instance.nodes) == (True, -1, 9_999_999)


def test_a_node_that_only_an_option_or_a_weight_names_is_kept():
    assert 5000 in Read(PATH, problem="vertex_cover", include="5000").labels
    assert 5000 in Read(PATH, problem="vertex_cover", initial_solution="5000.0,9999999").labels
    assert 5000 in Read(f"{PATH}n 5000 3\n", problem="clique").labels
    assert "is not a node" in refusal(PATH, problem="vertex_cover", include="10000001")


def test_a_budget_can_still_be_spent_on_isolated_nodes():
    assert Read(PATH, problem="influence", budget="50").instance.size >= 53


def test_a_cover_with_no_time_at_all_has_no_isolated_node():
    graph = Read("p edge 1000 2\ne 7 8\ne 8 9\n", problem="vertex_cover").instance
    assert PROBLEMS["vertex_cover"].objective(graph, PROBLEMS["vertex_cover"].fallback(graph)) <= 2
