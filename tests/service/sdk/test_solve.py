"""`greedyq.solve` and `Client.solve`: the inputs that they take and the answers that they return."""

import re
from fractions import Fraction
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import torch
from torch_geometric.data import Data

import greedyq
from support.paths import ROOT

SQUARE = np.array([[0, 0], [0, 3], [4, 3], [4, 0], [2, 0]])
WEIGHTS = np.array([[0, 5, 1, 0], [5, 0, 2, 0], [1, 2, 0, 0.5], [0, 0, 0.5, 0]])
QUICK = {"solvers": ["learned", "ortools"], "time_limit": 30}


# tests/conftest.py cannot see a fixture that is requested through getfixturevalue, so "there" has its own markers.
@pytest.fixture(
    params=["here", pytest.param("there", marks=[pytest.mark.slow, pytest.mark.xdist_group("shared_server")])]
)
def solve(request):
    """`greedyq.solve` in this process ("here"), and `Client.solve` on the shared server ("there")."""
    return greedyq.solve if request.param == "here" else request.getfixturevalue("client").solve


def test_every_kind_of_graph_gives_the_same_cut(solve, tmp_path):
    edges = [(u, v, WEIGHTS[u, v]) for u, v in zip(*np.nonzero(np.triu(WEIGHTS)), strict=True)]
    (path := tmp_path / "g.csv").write_text("from,to,weight\n" + "".join(f"{u},{v},{w}\n" for u, v, w in edges))
    sparse = scipy.sparse.coo_array(WEIGHTS)
    geometric = Data(
        edge_index=torch.tensor(np.array(sparse.coords)).long(),
        edge_attr=torch.tensor(sparse.data)[:, None],
        num_nodes=4,
    )
    graphs = (
        edges,
        iter(edges),
        np.array(edges),
        WEIGHTS,
        sparse,
        scipy.sparse.triu(sparse),
        nx.Graph(WEIGHTS),
        geometric,
    )
    for graph in (
        *graphs,
        {"edges": edges},
        path,
        str(path),
        path.read_bytes(),
        pd.read_csv(path),
        pd.DataFrame(edges),
        {(u, v): w for u, v, w in edges},
    ):
        job = solve(graph, "max_cut", **QUICK)
        assert (job.objective, job.optimal, job.instance.nodes) == (7.5, True, 4), type(graph)
        assert sorted(job.solution) in ([0, 2], [1, 3])


def test_every_way_to_give_cities_gives_the_same_tour(solve):
    matrix, placed = np.hypot(*(SQUARE[:, None] - SQUARE).T), nx.Graph()
    placed.add_nodes_from((node, {"pos": point}) for node, point in enumerate(SQUARE))
    for places in (
        SQUARE,
        SQUARE.tolist(),
        matrix,
        scipy.sparse.csr_array(matrix),
        placed,
        Data(pos=torch.tensor(SQUARE)),
    ):
        job = solve(places, "tsp", start=4, end=3, **QUICK)
        assert (job.solution, job.objective) == ([4, 0, 1, 2, 3], 12)


def test_an_edge_view_and_a_tables_own_index_are_understood():
    assert greedyq.solve(nx.star_graph(3).edges, "vertex_cover", **QUICK).solution == [0]
    table = pd.DataFrame({"id": [30, 10, 20], "x": [0, 5, 9], "y": [0, 0, 0]}).set_index("id")
    assert greedyq.solve(table, "tsp", start=30, end=20, **QUICK).solution == [30, 10, 20]


def test_labels_keep_their_values_and_types(solve):
    hubs = [(0, "a"), frozenset({1}), 7, "7", "(0, 'a')", Fraction(1, 2), np.int64(9), "line\u2028break"]
    graph = nx.Graph((hub, ("leaf", at, leaf)) for at, hub in enumerate(hubs) for leaf in range(2))
    job = solve(graph, "vertex_cover", initial_solution=hubs, solutions="all", explain=True, draw=True, **QUICK)
    for found in (job.solution, job.results[1].solution):
        assert [(hub, type(hub)) for hub in found] == [(hub, type(hub)) for hub in hubs]
    assert job.drawing.nodes == list(graph)
    assert {node for step in job.explanation.solvers[0].steps for node in step.added} == set(hubs)
    grid = nx.grid_2d_graph(2, 3)
    assert solve(grid, "tsp", start=(1, 2), **QUICK).solution[0] == (1, 2)


@pytest.mark.parametrize(
    ("graph", "options", "cause"),
    [
        (7, {}, "is not a graph"),
        ([(1, 2), (3,)], {}, r"edges\[1\]"),
        ([([1], 2)], {}, "not hashable"),
        ([(1, 2, float("nan"))], {}, "not a finite number"),
        (np.ones((3, 3)), {}, "could be a matrix or rows"),
        (np.ones((5, 4)), {}, "must be square"),
        ([(1, 2)], {"time_limt": 1}, "time_limt: unknown"),
        ([(1, 2)], {"time_limit": -1}, "time_limit"),
        ([(1, 2)], {"solvers": ["magic"]}, "magic"),
    ],
)
def test_bad_input_names_its_cause(solve, graph, options, cause):
    with pytest.raises(greedyq.InputError, match=cause):
        solve(graph, "max_cut", **options)


def test_a_result_shows_as_a_table_with_labels_as_text():
    job = greedyq.solve([("<b>x</b>\x1b[2J", 1), ("<b>x</b>\x1b[2J", 2)], "vertex_cover", **QUICK)
    assert re.search(r"learned +ok +1 +best", str(job))
    assert "\x1b" not in str(job)
    assert "<td>ortools</td>" in job._repr_html_()
    assert "&lt;b&gt;x" in job._repr_html_()


def test_the_worked_examples_print_what_the_manual_shows(capsys, tmp_path, monkeypatch):
    manual = (ROOT / "docs" / "examples.md").read_text()
    monkeypatch.chdir(tmp_path)
    for name, text in zip(("stops.csv", "orders.csv"), re.findall(r"```csv\n(.*?)```", manual, re.DOTALL), strict=True):
        Path(name).write_text(text, encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", manual, re.DOTALL)
    assert len(examples) == 7
    for code, shown in examples:
        exec(code, {})
        assert capsys.readouterr().out == shown


def test_python_sets_keep_their_own_names():
    sets = {1: {(0, 0), (0, 1)}, ("two",): [(0, 1)], "1": np.array([7, 8])}
    job = greedyq.solve(
        {"sets": sets, "costs": dict.fromkeys(sets, 2)}, "set_cover", solvers=["learned"], time_limit=60, draw=True
    )
    assert (job.solution, job.objective) == ([1, "1"], 4)
    assert job.drawing.elements == [(0, 0), (0, 1), 7, 8]
    assert job.best.covered_by == [((0, 0), 1), ((0, 1), 1), (7, "1"), (8, "1")]


def test_a_tour_of_some_stops_has_its_legs_and_their_own_attributes(solve):
    roads = nx.path_graph("abcd")
    nx.set_node_attributes(roads, {"d": "mill"}, "name")
    best = solve(roads, "tsp", visit=["d", "b"], **QUICK).best
    assert [tuple(dict(leg).values()) for leg in best.legs] == [("d", "b", 2, 2), ("b", "d", 2, 4)]
    assert (best.walk, best.stops) == (list("dcbcd"), [{"name": "mill"}, {"name": ""}])


@pytest.mark.parametrize(
    ("options", "threads"),
    [
        ({}, 3),
        ({"threads": 2}, 2),
        ({"threads": 9}, 3),
        ({"work_limit": 1000}, 1),
        ({"work_limit": 1, "threads": 2}, 2),
    ],
)
def test_the_library_uses_every_core_unless_it_must_repeat(monkeypatch, options, threads):
    monkeypatch.setattr("greedyq.service.sdk.local.usable_cores", lambda: 3)
    job = greedyq.solve(nx.gnm_random_graph(60, 300, 0), "max_cut", solvers=["ortools"], time_limit=0.1, **options)
    assert job.results[0].threads == threads


def test_each_alternative_on_roads_has_its_own_walk():
    job = greedyq.solve(nx.cycle_graph("abcde"), "tsp", keep=3, solvers=["learned", "greedy"])
    assert [one.objective for one in job.alternatives] == [5, 7, 7]
    assert [len(one.walk) - 1 for one in job.alternatives] == [5, 7, 7]
