"""An option is honoured or refused by name, and never ignored."""

import json

import pytest

from greedyq.problems.registry import PROBLEMS
from greedyq.service.api import parsers
from greedyq.service.api.upload import Upload
from greedyq.service.jobs.problem_options import option_names
from greedyq.service.runtime.settings import RequestLimits
from support.reading import Read, refusal

PATH = {"edges": [["a", "b"], ["b", "c"]]}
SETS = {"sets": {"a": ["x"], "b": ["x", "y"]}, "costs": {"a": 0.1, "b": 0.2}}
VALUES = {
    "closed": False,
    "visit": ["a"],
    "include": ["a"],
    "exclude": ["a"],
    "budget": 1,
    "offset": 0,
    "explain": True,
}
VALUES |= {"start": "a", "end": "a", "model": "max_cut", "stop_gap": 0}


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=list(PROBLEMS))
def test_an_option_that_a_problem_does_not_take_is_refused(problem):
    request = {"problem": problem.name, "graph": SETS if problem.formats.takes_sets else PATH}
    for name in set(VALUES) - set(option_names(problem)):
        message = refusal(request | {name: VALUES[name]})
        assert message.startswith(f"`{name}` is an option of")
        assert message.endswith(f"not of {problem.name}")


@pytest.mark.parametrize(
    ("problem", "graph", "options", "cause"),
    [
        ("vertex_cover", PATH, {"exclude": ["b", "c"]}, "the edge from 'b' to 'c' is not covered"),
        ("vertex_cover", PATH, {"include": ["a"], "exclude": ["a"]}, "'a' is in both"),
        ("vertex_cover", PATH, {"include": ["z"]}, "include: 'z' is not a node"),
        ("vertex_cover", PATH, {"include": ["a"], "initial_solution": ["b"]}, "lacks 'a', which is in `include`"),
        ("vertex_cover", PATH, {"include": ["a"], "explain": True}, "`explain`"),
        ("set_cover", SETS, {"exclude": ["b"]}, "the element 'y' is not covered"),
        ("set_cover", SETS | {"values": {"x": 1}}, {}, "graph.values"),
        ("independent_set", PATH, {"include": ["a", "b"]}, "include: 'a' and 'b' share an edge"),
        ("independent_set", PATH, {"model": "max_cut"}, "not a model for vertex_cover"),
        ("clique", PATH, {"include": ["a", "c"]}, "include: 'a' and 'c' share no edge"),
        ("dominating_set", PATH, {"exclude": ["a", "b"]}, "neither 'a' nor any of its neighbours"),
        ("max_coverage", SETS, {}, "budget: max_coverage needs one"),
        ("max_coverage", SETS, {"budget": 0}, "budget: input should be greater than 0"),
        ("max_coverage", SETS, {"budget": 0.05}, "budget: 0.05 buys nothing"),
        ("max_coverage", SETS, {"budget": 0.25, "include": ["a", "b"]}, "total cost of 0.3 is over the budget of 0.25"),
        ("influence", PATH, {"budget": 1, "include": ["a", "b"]}, "include: the total cost of 2"),
    ],
)
def test_a_senseless_request_names_its_cause(problem, graph, options, cause):
    assert cause in refusal({"problem": problem, "graph": graph} | options)


def evaluate(**request):
    return parsers.evaluation(Upload(json.dumps(request).encode(), "", []), RequestLimits())


def test_evaluate_is_in_the_asked_terms():
    assert evaluate(problem="max_coverage", graph=SETS, budget=0.3, solution=["a", "b"]).objective == 2
    assert "in `exclude`" in evaluate(problem="clique", graph=PATH, exclude=["a"], solution=["a", "b"]).reason
    spread = evaluate(problem="influence", graph={"edges": [["a", "b", 0.5]]}, budget=1, solution=["a"])
    assert spread.objective == pytest.approx(1.5, abs=4 * spread.standard_error)


def test_a_prohibitive_cost_points_to_exclude():
    graph = PATH | {"nodes": ["a", "b", "c"], "node_weights": [1, 1e30, 1]}
    assert "list it in `exclude`" in Read({"problem": "vertex_cover", "graph": graph}).warnings
