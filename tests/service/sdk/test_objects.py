"""The objects of other libraries, and the warnings that the library raises."""

import dimod
import igraph
import networkx as nx
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import rustworkx

import greedyq
from greedyq.prediction.tables import read_rows
from support.reading import read_as_library

COLUMNS = {"source": ["a", "b"], "target": ["b", "c"], "weight": [2, 3.5]}
ROWS = list(zip(*COLUMNS.values(), strict=True))


def in_rustworkx(kind, payload):
    graph = kind()
    graph.add_nodes_from(["gone", "a", "b", "c"])
    graph.remove_node(0)
    graph.add_edges_from([(1, 2, payload(2)), (2, 3, payload(3.5))])
    return graph


@pytest.mark.parametrize(
    "graph",
    [
        pl.DataFrame(COLUMNS, strict=False),
        pl.LazyFrame(COLUMNS, strict=False),
        pl.DataFrame(ROWS, orient="row"),
        pa.table(COLUMNS),
        igraph.Graph.TupleList(ROWS, weights=True),
        in_rustworkx(rustworkx.PyGraph, float),
        in_rustworkx(rustworkx.PyGraph, lambda weight: {"weight": weight}),
    ],
    ids=lambda graph: type(graph).__name__,
)
def test_a_graph_of_another_library_is_read(graph):
    read = read_as_library(graph, "max_cut")
    assert (read.edges, read.warnings) == ({("a", "b"): 2, ("b", "c"): 3.5}, "")


@pytest.mark.parametrize(
    "graph", [igraph.Graph.TupleList(ROWS, weights=True, directed=True), in_rustworkx(rustworkx.PyDiGraph, float)]
)
def test_its_direction_is_kept(graph):
    assert len(read_as_library(graph, "influence", budget=1, weight="none").instance.arcs) == 2


@pytest.mark.parametrize("columns", [["x", "y"], ["east", "north"], None])
def test_an_index_of_ids_labels_the_places(columns):
    frame = pd.DataFrame([(0, 0), (8, 1), (3, 7), (9, 6)], [907, 903, 905, 901], columns)
    read = read_as_library(frame, "tsp")
    assert (read.labels, read.instance.table.tolist()) == ([907, 903, 905, 901], frame.to_numpy().tolist())


def test_an_index_of_ids_labels_the_sets():
    frame = pd.DataFrame({"elements": [["a", "b"], ["b"]], "cost": [3, 1]}, [20, 10])
    assert read_as_library(frame, "set_cover").sets == {20: (["a", "b"], 3), 10: (["b"], 1)}


@pytest.mark.parametrize("problem", ["max_cut", "tsp"])
@pytest.mark.parametrize("names", [["from", "to", "cost"], ["left", "right", "cost"]])
@pytest.mark.parametrize("index", [[7, 3, 5], ["p", "q", "r"]])
def test_the_index_of_a_frame_of_edges_is_no_end(problem, names, index):
    frame = pd.DataFrame([(1, 2, 5), (2, 3, 6), (1, 3, 7)], index, names)
    assert read_as_library(frame, problem).labels == [1, 2, 3]


@pytest.mark.parametrize(
    ("problem", "model"),
    [
        ("qubo", ({(0, 0): -1, (0, 1): 3}, 7)),
        ("qubo", {"linear": {0: -1}, "quadratic": {(0, 1): 3}, "offset": 7}),
        ("qubo", nx.Graph([(0, 0, {"weight": -1}), (0, 1, {"weight": 3})], offset=7)),
        ("ising", ({0: -1}, {(0, 1): 3}, 7)),
    ],
)
def test_a_model_keeps_its_offset(problem, model):
    read = read_as_library(model, problem).instance
    assert (read.offset, read.node_weights.tolist(), read.weights.tolist()) == (7, [-1, 0], [3])


def test_the_items_of_a_qubo_are_its_terms():
    read = read_as_library(list({("x", "x"): -1, ("x", "y"): 3}.items()), "qubo")
    assert (read.labels, read.instance.node_weights.tolist()) == (["x", "y"], [-1, 0])


def test_a_jobs_warnings_are_raised_at_the_callers_line():
    with pytest.warns(greedyq.InputWarning) as caught:
        job = greedyq.solve(b"from,to,note\na,b,old\n", "vertex_cover", solvers=["greedy"])
    assert [(str(warning.message), warning.filename) for warning in caught] == [(job.warnings[0], __file__)]
    assert "Read as: a is joined to b." in str(job)


def test_the_sampler_raises_them_too(monkeypatch):
    monkeypatch.setattr("greedyq.service.jobs.prepare.lookalike_warnings", lambda labels: ["Look."] * len(labels))
    with pytest.warns(greedyq.InputWarning, match="Look"):
        greedyq.Sampler().sample(dimod.BQM({"a": -1}, {}, 0, "BINARY"), time_limit=0.05)


def test_a_prediction_table_warns_of_its_encoding_and_may_be_an_arrow_table():
    with pytest.warns(greedyq.InputWarning, match="windows-1252"):
        assert read_rows("source\nKöln\n".encode("cp1252"), {"source": ["source"]}).texts("source") == ["Köln"]
    assert read_rows(pa.table(COLUMNS), {"source": ["source"]}).texts("source") == ["a", "b"]
