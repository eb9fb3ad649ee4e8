"""Every form of a QUBO or an Ising model gives the same terms, or a message that names the doubt."""

import json

import dimod
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from dimod.serialization import coo
from scipy.sparse import csr_array

from support.reading import Read, read_as_library, refusal

Q = np.array([[-3, 2, 0, 5], [0, 1.5, -4, 0], [0, 0, -2, 6], [0, 0, 0, 7]])
SYMMETRIC = (Q + Q.T) / 2
TERMS = [(int(i), int(j), float(Q[i, j])) for i, j in np.argwhere(Q)]
LINES = "".join(f"{i} {j} {q:g}\n" for i, j, q in TERMS)
HALVES = "".join(f"{j + 1} {i + 1} {SYMMETRIC[i, j]:g}\n" for i, j, _ in TERMS)
MODEL = dimod.BQM(Q, "BINARY")
H, J = dict(enumerate(Q.diagonal())), {(i, j): q for i, j, q in TERMS if i != j}


def rows(matrix, delimiter=" "):
    return "".join(delimiter.join(f"{entry:g}" for entry in row) + "\n" for row in matrix)


def upper_triangle(read):
    """The model as a matrix, with the variables in the order of their labels."""
    model, rank = read.instance, np.argsort(np.argsort(read.labels))
    matrix = np.zeros((model.size,) * 2)
    matrix[rank, rank] = model.node_weights
    matrix[tuple(np.sort(rank[model.edges]).T)] = model.weights
    return matrix.tolist()


FORMS = {
    "json matrix": {"matrix": Q.tolist()},
    "json triangle": {"matrix": [row[at:] for at, row in enumerate(Q.tolist())]},
    "json lower triangle": {"matrix": [row[: at + 1] for at, row in enumerate(Q.T.tolist())]},
    "json diagonal apart": {"matrix": np.triu(Q, 1).tolist(), "node_weights": Q.diagonal().tolist()},
    "array": Q,
    "symmetric array": SYMMETRIC,
    "sparse": csr_array(SYMMETRIC),
    "lists": Q.tolist(),
    "tuples": TERMS,
    "dict": {(i, j): q for i, j, q in TERMS},
    "dict of dicts": {i: dict(enumerate(row)) for i, row in enumerate(SYMMETRIC.tolist())},
    "frame": pd.DataFrame(SYMMETRIC),
    "named frame": pd.DataFrame(Q, [*"abcd"], [*"abcd"]),
    "dimod": MODEL,
    "dimod json": json.dumps(MODEL.to_serializable()),
    "dimod coo": coo.dumps(MODEL, vartype_header=True),
    "spaces": rows(Q),
    "symmetric csv": rows(SYMMETRIC, ","),
    "ragged": rows(row[at:] for at, row in enumerate(Q)),
    "ragged lower": rows(row[: at + 1] for at, row in enumerate(Q.T)),
    "blank cells": "-3,2,,5\n,1.5,-4,\n,,-2,6\n,,,7\n",
    "pandas csv": pd.DataFrame(Q).to_csv(),
    "pandas csv without index": pd.DataFrame(Q).to_csv(index=False),
    "labelled csv": pd.DataFrame(Q, [*"abcd"], [*"abcd"]).to_csv(),
    "terms": LINES,
    "i,j,J": "i,j,J\n" + LINES.replace(" ", ","),
    "u,v,bias": "u,v,bias\n" + LINES.replace(" ", ","),
    "qbsolv": f"c a comment\np qubo 0 4 4 4\n{LINES}",
    "biq mac": f"4 8\n{HALVES}",
    "matrix market": f"%%MatrixMarket matrix coordinate real symmetric\n4 4 8\n{HALVES}",
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_qubo(name):
    read = read_as_library(FORMS[name], "qubo")
    assert upper_triangle(read) == Q.tolist()
    assert ("counts twice" in read.warnings) == (name == "biq mac")


def spin_graph():
    graph = nx.Graph([(*pair, {"J": coupling}) for pair, coupling in J.items()])
    nx.set_node_attributes(graph, H, "h")
    return graph


@pytest.mark.parametrize(
    "form", [(H, J), {"h": H, "J": J}, (Q.diagonal(), np.triu(Q, 1)), dimod.BQM.from_ising(H, J), spin_graph()]
)
def test_every_form_gives_the_same_ising_model(form):
    read = read_as_library(form, "ising")
    assert (upper_triangle(read), read.warnings) == (Q.tolist(), "")


def test_a_spin_without_a_field_has_none():
    graph = nx.path_graph(3)
    graph.nodes[1]["h"] = 4
    assert read_as_library(graph, "ising").instance.node_weights.tolist() == [0, 4, 0]


def test_ising_says_how_it_read_a_symmetric_matrix_and_a_diagonal():
    warnings = read_as_library(SYMMETRIC, "ising").warnings
    assert "both count" in warnings
    assert "read as fields" in warnings


@pytest.mark.parametrize("matrix", [[[5]], [[1, 2], [0, 3]], [[0, 1, 2], [1, 2, 3], [0, 2, 4]]])
def test_a_small_array_is_a_matrix(matrix):
    assert read_as_library(np.array(matrix), "qubo").instance.node_weights.tolist() == np.diagonal(matrix).tolist()


def test_a_models_offset_adds_to_the_requests():
    assert read_as_library(dimod.BQM({"a": 1}, {}, 2, "BINARY"), "qubo", offset=0.5).instance.offset == 2.5


def test_a_diagonal_that_is_sent_as_a_cut_points_to_qubo():
    assert "use the problem qubo" in read_as_library(SYMMETRIC, "max_cut").warnings
    assert "use the problem qubo" in Read(rows(SYMMETRIC), problem="max_cut").warnings
    assert "use the problem qubo" in Read({"problem": "max_cut", "graph": {"matrix": Q.tolist()}}).warnings


@pytest.mark.parametrize(
    ("problem", "text", "cause"),
    [
        ("qubo", "0 1 2\n1 2 3\n0 2 4\n", "could be a matrix or terms"),
        ("qubo", rows(Q[:3]), "may be truncated"),
        ("qubo", rows(Q).replace("1.5", "inf"), "inf"),
        ("qubo", '{"matrix": [[1, Infinity], [0, 1]]}', "infinite"),
        ("qubo", f"p qubo 0 4 4 5\n{LINES}", "declares 5 couplers"),
        ("qubo", f"p qubo 0 3 4 4\n{LINES}", "variables are 0 to 2"),
        ("qubo", f"# vartype=SPIN\n{LINES}", "is for ising"),
        ("qubo", '{"edges": [[0, 1, 2]], "directed": true}', "graph.directed"),
        ("ising", FORMS["qbsolv"], "is for qubo"),
        ("ising", FORMS["dimod json"], "is for qubo"),
        ("max_cut", FORMS["qbsolv"], "is for qubo"),
    ],
)
def test_a_doubtful_model_is_refused(problem, text, cause):
    assert cause in refusal(text, problem=problem)
