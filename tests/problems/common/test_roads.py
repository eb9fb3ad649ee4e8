"""Tours on roads: direction, gaps in a matrix, `visit`, and the legs and walk of the answer."""

import json
from itertools import pairwise, permutations

import networkx as nx
import numpy as np
import pytest

import greedyq
from greedyq.problems.answers import Names
from greedyq.problems.limits import Limits
from greedyq.problems.registry import PROBLEMS
from greedyq.service.runtime.settings import RequestLimits
from support.reading import Read, refusal

EXACT = {"solvers": ["learned", "ortools"], "time_limit": 60}
RING = "from,to,km\na,b,1\nb,c,2\nc,a,4\n"


def request(options=None, **graph):
    return {"problem": "tsp", "graph": graph, **(options or {})}


@pytest.mark.parametrize("seed", range(8))
def test_a_tour_of_some_stops_is_the_best_and_its_walk_follows_the_roads(seed):
    rng = np.random.default_rng(seed)
    roads = nx.gnp_random_graph(14, 0.12, seed, directed=seed % 2 == 0)
    nx.add_cycle(roads, range(14))
    nx.set_edge_attributes(roads, {edge: int(rng.integers(9)) for edge in roads.edges}, "length")
    roads = nx.relabel_nodes(roads, lambda node: (node, "junction"))
    stops = [(int(node), "junction") for node in rng.choice(14, 5, replace=False)]
    ends = [{}, {"start": stops[2]}, {"closed": False}, {"start": stops[1], "end": stops[0]}][seed // 2]
    shortest, closed = dict(nx.all_pairs_dijkstra_path_length(roads, weight="length")), seed < 4

    def legs(tour):
        return list(pairwise([*tour, tour[0]] if closed else tour))

    allowed = (t for t in permutations(stops) if t[0] == ends.get("start", t[0]) and t[-1] == ends.get("end", t[-1]))
    best = greedyq.solve(roads, "tsp", visit=stops, **ends, **EXACT).best
    assert best.objective == min(sum(shortest[u][v] for u, v in legs(tour)) for tour in allowed)
    assert sorted(best.solution) == sorted(stops)
    assert [(leg.start, leg.end, leg.cost) for leg in best.legs] == [
        (u, v, shortest[u][v]) for u, v in legs(best.solution)
    ]
    assert [leg.total for leg in best.legs] == np.cumsum([leg.cost for leg in best.legs]).tolist()
    assert nx.path_weight(roads, best.walk, "length") == best.objective
    assert (best.walk[0], best.walk[-1]) == (best.solution[0], best.solution[0 if closed else -1])


def test_the_work_and_the_limits_depend_on_the_stops_and_not_on_the_network():
    text, limits = "".join(f"n{at} n{at + 1} 1\n" for at in range(999)), RequestLimits(input=Limits(edges=2000))
    assert "list them in `visit`" in refusal(text + "island shore 1\n", limits, problem="tsp", format="edge_list")
    read = Read(text + "island shore 1\n", limits, problem="tsp", visit="n7,n3,n7", start="n5")
    assert (read.labels, read.others, read.instance.start) == (["n7", "n3", "n5"], ["n4", "n6"], 2)
    assert "repeats (1)" in read.warnings


def test_visit_chooses_among_points_and_keeps_their_own_columns():
    places = b"name,x,y,postcode,parcels\na,0,0,0150,1\nb,9,9,0160,2\nc,3,4,0170,3\n"
    job = greedyq.solve(places, "tsp", visit=["c", "a"], draw=True, **EXACT)
    assert (job.solution, job.objective, job.drawing.nodes) == (["c", "a"], 10, ["c", "a"])
    assert job.best.stops == [
        {"x": 3, "y": 4, "postcode": "0170", "parcels": 3},
        {"x": 0, "y": 0, "postcode": "0150", "parcels": 1},
    ]


@pytest.mark.parametrize(
    ("body", "query", "table"),
    [
        (RING, {}, [[0, 1, 4], [1, 0, 2], [4, 2, 0]]),
        (RING, {"directed": "true"}, [[0, 1, 3], [6, 0, 2], [4, 5, 0]]),
        (RING, {"weight": "none"}, [[0, 1, 1], [1, 0, 1], [1, 1, 0]]),
        (RING + "b,a,9\n", {}, [[0, 1, 3], [9, 0, 2], [4, 5, 0]]),
        (RING + "b,a,9\n", {"directed": "false"}, [[0, 1, 4], [1, 0, 2], [4, 2, 0]]),
        (RING + "b,a,\n", {}, [[0, 1, 3], [6, 0, 2], [4, 5, 0]]),
        ("u,v,length,oneway\na,b,1,no\nb,c,2,yes\na,c,4,-1\n", {}, [[0, 1, 3], [1, 0, 2], [4, 5, 0]]),
        ("source,target,cost,reverse_cost\n1,2,1,9\n2,3,2,-1\n1,3,-1,4\n", {}, [[0, 1, 3], [9, 0, 2], [4, 5, 0]]),
        ("p sp 3 3\na 1 2 1\na 2 3 2\na 3 1 4\n", {}, [[0, 1, 3], [6, 0, 2], [4, 5, 0]]),
        ("*Vertices 3\n*Arcs\n2 3 2\n3 1 4\n*Edges\n1 2 1\n", {}, [[0, 1, 3], [1, 0, 2], [4, 5, 0]]),
        (request(edges=[[0, 1, 1], [1, 0, 5]]), {}, [[0, 1], [1, 0]]),
        (request(edges=[[0, 1, 1], [1, 0, 5]], directed=True), {}, [[0, 1], [5, 0]]),
        (request(matrix=[[0, 1, 2], [0, 0, 3], [0, 0, 0]]), {}, [[0, 1, 2], [1, 0, 3], [2, 3, 0]]),
        (request(matrix=[[0, 1, 2], [0, 0, 3], [0, 0, 0]], directed=True), {}, [[0, 1, 2], [0, 0, 3], [0, 0, 0]]),
        (request(matrix=[[0, 0, None], [7, 0, 3], [1, 9, 0]]), {}, [[0, 0, 3], [7, 0, 3], [1, 9, 0]]),
    ],
)
def test_direction_and_gaps(body, query, table):
    read = Read(body) if isinstance(body, dict) else Read(body, problem="tsp", **query)
    assert read.instance.table.tolist() == table


@pytest.mark.parametrize("seed", range(40))
def test_a_network_that_a_worker_builds_is_refused_or_built_as_one_that_the_reader_builds(seed):
    rng = np.random.default_rng(seed)
    roads = nx.gnp_random_graph(7, 0.4, seed, directed=seed % 5 > 0)
    stops = rng.choice(7, rng.integers(2, 7), replace=False).tolist() if seed % 2 else list(range(7))
    ends = [{}, {"closed": False}, {"start": stops[1], "closed": False}, {"start": stops[1], "end": stops[0]}][
        seed // 10
    ]
    edges = [[*edge, int(rng.integers(4))] for edge in roads.edges]
    body = request(ends | {"visit": stops} if seed % 2 else ends, nodes=[*roads], edges=edges, directed=seed % 5 > 0)
    legs = [(u, v) for u, v in permutations(stops, 2) if u != ends.get("end") and v != ends.get("start")]
    if not all(nx.has_path(roads, *leg) for leg in legs):
        assert "no path from" in refusal(body, RequestLimits(build_seconds=0))
        return
    late, early = Read(body, RequestLimits(build_seconds=0)), Read(body)
    assert late.spec.build_seconds > early.spec.build_seconds == 0
    assert (late.labels, late.warnings) == (early.labels, early.warnings)
    assert late.instance.table.tolist() == early.instance.table.tolist()
    tour = early.instance.input_order()
    walks = [
        PROBLEMS["tsp"].details(read.instance, tour, Names(np.array(read.labels), np.array(read.others)))["walk"]()
        for read in (late, early)
    ]
    assert walks[0] == walks[1]
    assert nx.is_path(roads, walks[0])


def test_a_path_needs_no_way_back():
    graph = {"edges": [["a", "b", 1], ["b", "c", 2], ["c", "b", 2], ["b", "d", 3]], "directed": True}
    best = greedyq.solve(graph, "tsp", start="a", end="d", **EXACT).best
    assert (best.objective, best.walk) == (8, list("abcbd"))
    assert "no path from 'b' to 'a'" in refusal(request(**graph))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (request({"visit": ["z"]}, edges=[["a", "b"]]), "visit: 'z' is not a node"),
        (request({"visit": []}, edges=[["a", "b"]]), "visit"),
        (request({"visit": [1, 3]}, edges=[[1, 2], [3, 4]]), "no path from 1 to 3"),
        (request({"visit": [1], "problem": "max_cut"}, edges=[[1, 2]]), "`visit` is an option of tsp"),
        (request({"visit": [1, 2], "initial_solution": [1, 3]}, edges=[[1, 3], [3, 2]]), "3 is not a node"),
        (request(points=[[0, 0]], directed=True), "graph.directed"),
        (request(matrix=[[0, 1, None], [1, 0, None], [None, None, 0]]), "not connected"),
    ],
)
def test_a_bad_request_names_its_cause(body, cause):
    assert cause in refusal(json.dumps(body))
