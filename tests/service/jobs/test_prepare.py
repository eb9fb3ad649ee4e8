"""JSON requests: how a graph is interpreted, the variants, and what is refused."""

import pytest

from support.reading import Read, refusal


def request(problem, options=None, **graph):
    return {"problem": problem, "graph": graph, **(options or {})}


LINE = [[2, 0], [0, 0], [5, 0], [9, 0]]


@pytest.mark.parametrize(
    ("body", "optimum", "warning"),
    [
        (request("vertex_cover", edges=[["a", "a"], ["b", "c"]]), 2, "loop"),
        (request("vertex_cover", edges=[[1, 2], [1, 2], [2, 3]]), 1, "repeated"),
        (request("vertex_cover", edges=[[1, 2, 50]]), 1, "weights were ignored"),
        (request("vertex_cover", edges=[], nodes=[1]), 0, None),
        (request("vertex_cover", edges=[[0, 1], [0, 2]], nodes=[0, 1, 2], node_weights=[5, 2, 0]), 2, None),
        (request("max_cut", edges=[[1, 1, 9], [1, 2, 1]]), 1, "loop"),
        (request("max_cut", edges=[[1, 1, 9]]), 0, "loop"),
        (request("max_cut", edges=[[1, 2, 4], [2, 1, 4], [3, 3, 1]]), 4, "direction"),
        (request("max_cut", edges=[[1, 2, 4], [2, 1, 3]]), 7, "repeated"),
        (request("max_cut", edges=[[1, 2, 4], [1, 2, 4]]), 8, "repeated"),
        (request("max_cut", edges=[[1, 2, 4], [2, 1, 4], [2, 3, 1]]), 9, "repeated"),
        (request("max_cut", edges=[[1, 2, 3], [2, 3, 3], [1, 3, -4], [3, 4, 0]]), 6, None),
        (request("max_cut", edges=[[1, 2, -1]]), 0, None),
        (request("max_cut", edges=[[1, 2, 3], [2, 3]]), 4, "only some"),
        (request("max_cut", edges=[[1, "1"]]), 1, "different nodes"),
        (request("tsp", points=[[3, 3]]), 0, None),
        (request("tsp", matrix=[[None, 1], [4, 99]]), 5, None),
        (request("tsp", matrix=[[0, 1, 7], [7, 0, 1], [1, 7, 0]]), 3, None),
        (request("tsp", points=[[0, 0], [0.3, 0.4], [0.3, 0.4], [0.3, 0]]), 1.2, None),
        (request("tsp", points=[[0, 0], [3, 4]], metric="manhattan"), 14, None),
        (request("tsp", {"start": 2}, points=LINE), 18, None),
        (request("tsp", {"closed": False}, points=LINE), 9, None),
        (request("tsp", {"closed": False, "start": 0}, points=LINE), 11, None),
        (request("tsp", {"end": 2}, points=LINE), 13, None),
        (request("tsp", {"start": "a", "end": "c"}, points=LINE, nodes=list("abcd")), 15, None),
        (request("tsp", edges=[[1, 2, 1], [2, 3, 1], [1, 3, 10]]), 12, None),
        (request("tsp", edges=[[1, 2, 5], [2, 1, 3]]), 6, "repeated"),
        (request("tsp", edges=[[0, 1, 0], [0, 2, 2], [0, 3, 3]]), 10, "shortest"),
    ],
)
def test_a_request_has_the_expected_optimum_and_warning(body, optimum, warning):
    read = Read(body)
    assert read.optimum() == pytest.approx(optimum)
    assert warning in read.warnings if warning else not read.warnings


def test_labels_come_back_as_they_were_sent():
    labels = [10**30, -4, "", "007", "<b>ü</b>", 7, "7"]
    assert Read(request("max_cut", edges=[], nodes=labels)).labels == labels
    assert Read(request("max_cut", edges=[["a\0b", "a\0c"]])).labels == ["a\0b", "a\0c"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (request("knapsack", edges=[]), "problem: 'knapsack'"),
        ({"problem": "tsp"}, "graph: expected an object"),
        ({"graph": {}}, "problem: field required"),
        (request("max_cut", {"timelimit": 1}, edges=[[0, 1]]), "timelimit: unknown field"),
        (request("max_cut", edges=[[0, 1]], lengths=[1]), "unknown field 'lengths'"),
        (request("max_cut", {"solvers": ["two_opt"]}, edges=[[0, 1]]), "no 'two_opt'"),
        (request("max_cut", {"solvers": []}, edges=[[0, 1]]), "solvers"),
        (request("max_cut", {"model": "tsp"}, edges=[[0, 1]]), "model"),
        (request("max_cut", {"time_limit": 0}, edges=[[0, 1]]), "time_limit"),
        (request("max_cut", {"time_limit": 1e9}, edges=[[0, 1]]), "--max-time-limit"),
        (request("max_cut", {"start": 0}, edges=[[0, 1]]), "`start` is an option of tsp"),
        (request("max_cut", edges=[]), "empty"),
        (request("max_cut", edges=[[0, 1], [2]]), "graph.edges[1]"),
        (request("max_cut", edges=[[0, 1], "ab"]), "graph.edges[1]"),
        (request("max_cut", edges=[[0, 1], [True, 2]]), "graph.edges[1]"),
        (request("max_cut", edges=[[0, 1.5]]), "graph.edges[0]"),
        (request("max_cut", edges=[["\ud800", "a"]]), "surrogate"),
        (request("max_cut", edges=[[0, 1, "2"]]), "graph.edges[0][2]"),
        (request("max_cut", edges=[[0, 1, float("nan")]]), "graph.edges[0][2]: nan"),
        (request("max_cut", edges=[[0, 1, 10**400]]), "graph.edges[0][2]"),
        (request("max_cut", edges=[[0, 1]], nodes=[0, 0]), "graph.nodes[1]"),
        (request("max_cut", edges=[[0, 1]], nodes=[0, 1], node_weights=[1, 1]), "no use"),
        (request("max_cut", points=LINE), "needs edges"),
        (request("vertex_cover", edges=[[0, 1]], nodes=[0], node_weights=[1]), "1 is missing"),
        (request("vertex_cover", edges=[[0, 1]], nodes=[0, 1], node_weights=[1, -1]), "negative"),
        (request("tsp", points=LINE, matrix=[[0]]), "exactly one"),
        (request("tsp", points=[[0, float("inf")]]), "graph.points[0][1]"),
        (request("tsp", points=[[0, 0], [1]]), "graph.points[1]"),
        (request("tsp", points=LINE, nodes=["a"]), "1 labels for 4 rows"),
        (request("tsp", points=LINE, metric="cosine"), "graph.metric"),
        (request("tsp", matrix=[[0, 1], [1]]), "graph.matrix[1]"),
        (request("tsp", edges=[[0, 1, 1], [2, 3, 1]]), "not connected"),
        (request("tsp", edges=[[0, 1, -1], [1, 2, 1]]), "negative"),
        (request("tsp", {"start": "z"}, points=LINE), "start: 'z'"),
        (request("tsp", {"start": 1, "end": 1}, points=LINE), "same city"),
        (request("tsp", {"end": 1, "closed": True}, points=LINE), "contradicts"),
        ('{"problem": "tsp", "problem": "tsp"}', "appears twice"),
        ('{"problem": "tsp",\n"graph": {', "line 2"),
        ("1 2\n2 3\n", "`problem` in the query string"),
    ],
)
def test_a_bad_request_names_its_fault(body, cause):
    assert cause in refusal(body)


@pytest.mark.parametrize(
    ("query", "cause"),
    [({"colour": "red"}, "colour: unknown field"), ({"format": "dot"}, "format"), ({"sheet": "a"}, "sheet=")],
)
def test_a_bad_query_names_its_fault(query, cause):
    assert cause in refusal("1 2\n", problem="max_cut", **query)
