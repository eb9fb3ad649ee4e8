"""Arrays in a safetensors file read exactly as the same lists do in JSON."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import save
from scipy.sparse import csr_array

from greedyq.problems import array_files
from greedyq.problems.errors import InputError
from greedyq.service.sdk.request import Request
from support.reading import Read, refusal

RNG = np.random.default_rng(0)
ENDS = RNG.integers(-3, 40, (60, 2))
SQUARE = RNG.integers(1, 9, (6, 6))
POINTS = RNG.random((7, 2))


def as_json(data):
    text, arrays = array_files.unpack(data)
    document = array_files.join(json.loads(text), arrays)
    if "edges" in document:
        document["edges"] = document["edges"].as_rows()
    return json.dumps(document, default=np.ndarray.tolist)


@pytest.mark.parametrize(
    ("problem", "graph"),
    [
        ("vertex_cover", ENDS),
        ("vertex_cover", np.abs(ENDS).astype(np.uint8)),
        ("vertex_cover", {"edges": np.abs(ENDS), "nodes": range(40), "node_weights": np.arange(40.0) + 1}),
        ("vertex_cover", {"edges": ENDS, "nodes": [50, 7]}),
        ("max_cut", np.column_stack([ENDS, RNG.normal(size=60)]).astype(np.float32)),
        ("max_cut", csr_array(SQUARE + SQUARE.T)),
        ("max_cut", pd.DataFrame({"source": ENDS[:, 0], "target": ENDS[:, 1].astype(float), "note": "x"})),
        ("tsp", np.asfortranarray(POINTS)),
        ("tsp", np.where(SQUARE == 3, np.inf, SQUARE)),
        ("tsp", pd.DataFrame({"x": POINTS[:, 0], "y": POINTS[:, 1], "size": [1.0] * 6 + [None]})),
        ("qubo", SQUARE - 4),
        ("ising", ([1, 0, 2, 0, 0, -1], np.triu(SQUARE, 1))),
        ("set_cover", (SQUARE[:4] > 2).astype(np.int8)),
    ],
)
def test_arrays_stay_arrays_and_read_like_lists(problem, graph):
    data = Request.of(graph, problem, {}).data
    options = {"problem": problem} | ({"sets_in": "columns"} if problem == "set_cover" else {})
    binary, text = Read(data, **options), Read(as_json(data), **options)
    np.testing.assert_equal(asdict(binary.instance), asdict(text.instance))
    assert (binary.labels, binary.spec.reading) == (text.labels, text.spec.reading)


def test_a_file_of_arrays_alone_is_read():
    data = save({"edges": np.array([[5, 6], [6, 9]]), "weights": np.array([1.5, 2])})
    assert Read(data, problem="max_cut").edges == {(5, 6): 1.5, (6, 9): 2}


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"layer.0": POINTS}, "unknown array 'layer.0'"),
        ({"edges": POINTS}, "two columns of integers"),
        ({"edges": ENDS.ravel()}, "expected a table of numbers"),
        ({"edges": ENDS > 0}, "not bool"),
        ({"edges": ENDS, "weights": np.ones(3)}, "3 weights for 60 edges"),
        ({"edges": ENDS, "weights": np.full(60, np.nan)}, "graph.edges[0][2]"),
        ({"weights": np.ones(3)}, "unknown field 'weights'"),
        ({"matrix": np.ones((5, 4))}, "must be square"),
        ({"edges": ENDS, "format_version": np.array([2])}, "format_version"),
        ({"edges": ENDS, "json": np.frombuffer(b"[]", np.uint8)}, "expected an object"),
        ({"columns/3": np.ones(3)}, "unknown array"),
    ],
)
def test_bad_arrays_name_the_cause(arrays, message):
    assert message in refusal(save(arrays), problem="max_cut")


def test_a_truncated_file_is_refused():
    assert "damaged" in refusal(save({"edges": ENDS})[:-5], problem="max_cut")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [np.float16, np.longdouble])
def test_floats_of_any_width_are_read(dtype):
    edges = np.array([[0, 1, 0.5], [1, 2, 2]], dtype)
    assert Read(Request.of(edges, "max_cut", {}).data, problem="max_cut").instance.weights.tolist() == [0.5, 2]


def test_complex_numbers_are_refused():
    with pytest.raises(InputError, match="complex number"):
        Request.of(np.array([[0, 1, 1j], [1, 2, 2]]), "max_cut", {})
