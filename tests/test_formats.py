import gzip
import json

import numpy as np
import pytest
from reading import Read, refusal
from samples import EDGES, files, tsplib

FILES = files()
TEXTS = [name for name in FILES if name != "xlsx"]
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "blank lines around": lambda text: f"\n\n{text}\n\n\n".encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "trailing spaces": lambda text: text.replace("\n", " \n").encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_is_detected_and_read(name):
    read = Read(FILES[name], problem="max_cut")
    assert (read.input.format, read.edges, read.warnings) == (name, EDGES, "")
    assert Read(FILES[name], problem="max_cut", format=name).edges == EDGES


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("save", SAVED.values(), ids=list(SAVED))
def test_how_a_file_was_saved_changes_nothing(name, save):
    assert Read(save(FILES[name].decode()), problem="max_cut").edges == EDGES


@pytest.mark.parametrize("name", ["dimacs", "pace", "gset", "metis", "matrix_market", "graphml", "gml", "json", "xlsx"])
def test_a_truncated_file_is_refused(name):
    data = FILES[name]
    cut = data[: data.rstrip().rindex(b"\n") + 1] if name in TEXTS and name != "json" else data[:-30]
    assert any(word in refusal(cut, problem="max_cut") for word in ("declares", "truncated", "not valid", "readable"))
    assert "truncated" in refusal(gzip.compress(data)[:-9], problem="max_cut")


@pytest.mark.parametrize("name", ["dimacs", "pace", "gset", "metis", "matrix_market", "graphml", "gml", "node_link"])
def test_declared_isolated_nodes_are_kept(name):
    assert Read(files(size=7)[name], problem="max_cut").labels == [1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("p edge 3 2\np 1 2\np 2 3\n", {(1, 2): 1, (2, 3): 1}),
        ("p sp 2 2\na 1 2 4\nc between\na 2 1 4\n", {(1, 2): 4}),
        ("4 2\n2\n1 4\n\n2\n", {(1, 2): 1, (2, 4): 1}),
        ("3 3\n2 3\n1 3\n1 2\n", {(1, 2): 1, (1, 3): 1, (2, 3): 1}),
        ("3 3\n1 2 5\n1 3 6\n2 3 7\n", {(1, 2): 5, (1, 3): 6, (2, 3): 7}),
        ("%MatrixMarket matrix coordinate pattern symmetric\n3 3 1\n3 1\n", {(1, 3): 1}),
        ("# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n10\t20\n20\t900\n", {(10, 20): 1, (20, 900): 1}),
        ("1\t2\n" + "".join(f"1\t{n}\n" for n in range(3, 300)) + "1 300\n", {(1, n): 1 for n in range(2, 301)}),
        ("0 1\n1 2\n", {(0, 1): 1, (1, 2): 1}),
        ("0 1 {}\n1 2 {}\n", {(0, 1): 1, (1, 2): 1}),
        ("a b {'color': 'red', 'weight': 2}\nb c {}\n", {("a", "b"): 2, ("b", "c"): 1}),
        ("index src dst hits\n0 a.org b.org 9\n", {("a.org", "b.org"): 1}),
        (
            '{"nodes": [{"name": "x"}, {"name": "y"}], "links": [{"source": 0, "target": 1, "value": 4}]}',
            {("x", "y"): 4},
        ),
        ("graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ] edge [ source 1 target 2 ] ]", {(1, 2): 2}),
    ],
)
def test_dialects(text, edges):
    assert Read(text, problem="max_cut").edges == edges


@pytest.mark.parametrize(
    "text",
    [
        "p edge 2 1\nn 1 5\nn 2 3\ne 1 2\n",
        "2 1 10\n5 2\n3 1\n",
        "graph [ node [ id 1 weight 5 ] node [ id 2 weight 3 ] edge [ source 1 target 2 ] ]",
    ],
)
def test_node_weights_are_used_by_cover(text):
    assert Read(text, problem="vertex_cover").instance.node_weights.tolist() == [5, 3]


def test_node_weights_that_a_cut_cannot_use_are_warned_of():
    assert "node weights were ignored" in Read("2 1 10\n5 2\n3 1\n", problem="max_cut").warnings


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("# nothing\n", "empty"),
        ("p edge 3 1\ne 1 4\n", "line 2: node 4"),
        ("p edge 3 1\n\ne 0 1\n", "line 3: node 0"),
        ("p edge 3 1\ne 1 2\ne 2 3\n", "declares 1 edges, but the file has 2"),
        ("p edge 3 2\ne 1 2\nx 2 3\n", "line 3"),
        ("3 2\n1 2 1\n2 3 nan\n", "line 3"),
        ("3 2\n1 2 1\n2 3\n", "line 3"),
        ("4 3\n1 2\n2 3\n3 4\n", "format=edge_list or format=gset"),
        ("4 3\n2 3\n1\n1 4\n2\n", "both of its ends"),
        ("# Nodes: 4 Edges: 3\n1\t2\n2\t3\n", "truncated"),
        ("%%MatrixMarket matrix coordinate real general\n2 3 1\n1 2 1\n", "square"),
        ('{"nodes": [{"id": "a"}], "links": [{"source": "a", "target": "b"}]}', "links[0]: 'b'"),
        ('<!DOCTYPE g [<!ENTITY a "b">]><graphml><graph><node id="&a;"/></graph></graphml>', "entities"),
        ("\x00\x01\x02", "binary"),
    ],
)
def test_bad_files_name_their_fault(text, cause):
    assert cause in refusal(text, problem="max_cut")


def test_graphml_defaults_directions_and_node_coordinates():
    keys = '<key id="w" for="edge" attr.name="weight" attr.type="double"><default>4</default></key>'
    keys += "".join(f'<key id="{axis}" for="node" attr.name="{axis}" attr.type="double"/>' for axis in "xy")
    nodes = "".join(f'<node id="n{x}"><data key="x">{x}</data><data key="y">0</data></node>' for x in (0, 9))
    text = f'<graphml>{keys}<graph edgedefault="directed">{nodes}<edge source="n0" target="n9"/></graph></graphml>'
    cut = Read(text, problem="max_cut")
    assert cut.edges == {("n0", "n9"): 4}
    assert "direction" in cut.warnings
    assert Read(text, problem="tsp").optimum() == 8
    assert Read(text, problem="tsp", x="x", y="y").optimum() == 18


@pytest.mark.parametrize(
    ("kind", "cities", "length"),
    [
        ("EUC_2D", "1 0 0\n2 2.5 0\n3 0 4.0e0", 3 + 5 + 4),
        ("CEIL_2D", "1 0 0\n2 1.1 0\n3 0 2", 2 + 3 + 2),
        ("ATT", "1 0 0\n2 30 0\n3 0 40", 10 + 16 + 13),
        ("MAN_2D", "3 0 4\n1 0 0\n2 3 0", 3 + 7 + 4),
        ("MAX_2D", "1 0 0\n2 3 0\n3 0 4", 3 + 4 + 4),
        ("EUC_3D", "1 0 0 0\n2 1 2 2\n3 0 0 2", 3 + 2 + 2),
        ("MAN_3D", "1 0 0 0\n2 1 2 2\n3 0 0 2", 5 + 3 + 2),
        ("MAX_3D", "1 0 0 0\n2 1 2 5\n3 0 0 2", 5 + 3 + 2),
        ("XRAY1", "1 1 0 0\n2 359 0 0\n3 1 3 0", 200 + 300 + 300),
        ("XRAY2", "1 1 0 0\n2 359 0 0\n3 1 3 0", 160 + 200 + 200),
        # On the equator a degree is 111.3 km, 0.30 is half a degree, and TSPLIB rounds up.
        ("GEO", "1 0 0\n2 0 1.30\n3 0 -0.30", 167 + 223 + 56),
    ],
)
def test_tsplib_distance_types(kind, cities, length):
    read = Read(tsplib(kind, cities), problem="tsp")
    assert (read.labels, read.optimum()) == ([1, 2, 3], length)


@pytest.mark.parametrize(
    ("layout", "weights"),
    {
        "FULL_MATRIX": "9 1 2 3 1 9\n4 5 2 4 9 6 3\n5 6 9",
        "UPPER_ROW": "1 2 3 4 5 6",
        "LOWER_COL": "1 2 3 4 5 6",
        "LOWER_ROW": "1 2 4 3 5 6",
        "UPPER_COL": "1 2 4 3 5 6",
        "UPPER_DIAG_ROW": "0 1 2 3 0 4 5 0 6 0",
        "LOWER_DIAG_COL": "0 1 2 3 0 4 5 0 6 0",
        "LOWER_DIAG_ROW": "0 1 0 2 4 0 3 5 6 0",
        "UPPER_DIAG_COL": "0 1 0 2 4 0 3 5 6 0",
    }.items(),
)
def test_tsplib_matrix_layouts(layout, weights):
    text = tsplib("EXPLICIT", f"{weights}\nDISPLAY_DATA_SECTION\n1 0 0", 4, f"EDGE_WEIGHT_FORMAT: {layout}\n")
    expected = [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]
    assert Read(text, problem="tsp").instance.table.tolist() == expected
    assert Read(text.lower().replace("eof", ""), problem="tsp").instance.table.tolist() == expected


def test_asymmetric_matrices_keep_their_direction():
    costs = np.array([[0, 9, 1], [1, 0, 9], [9, 1, 0]])
    atsp = tsplib("EXPLICIT", "0 9 1 1 0 9 9 1 0", 3, "EDGE_WEIGHT_FORMAT: FULL_MATRIX\n").replace(": TSP", ": ATSP")
    dense = "%%MatrixMarket matrix array real general\n3 3\n" + "\n".join(map(str, costs.T.ravel()))
    for text in (atsp, dense, json.dumps({"matrix": costs.tolist()})):
        assert Read(text, problem="tsp").instance.table.tolist() == costs.tolist()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (tsplib("EUC_2D", "1 0 0\n2 1 1"), "DIMENSION is 3, but"),
        (tsplib("EUC_2D", "1 0 0\n2 1 1\n2 2 2"), "no city 3"),
        (tsplib("EUC_2D", "1 0 0\n2 1 x\n3 2 2"), "line 7: 'x'"),
        (tsplib("EUC_2D", "1 0 0\n2 1 1 1\n3 2 2"), "line 7: 4 fields"),
        (tsplib("EUC_2D", "1 0 0\n2 1 1\n3 2 2", extra="FIXED_EDGES_SECTION\n1 2\n-1\n"), "FIXED_EDGES_SECTION"),
        (tsplib("SPECIAL", "1 0 0"), "'SPECIAL' is not supported"),
        (tsplib("EUC_2D", "1 0 0").replace(": TSP", ": CVRP"), "'CVRP'"),
        (tsplib("EXPLICIT", "1 2", extra="EDGE_WEIGHT_FORMAT: UPPER_ROW\n"), "needs 3 weights"),
        (tsplib("EXPLICIT", "1\n2 inf", extra="EDGE_WEIGHT_FORMAT: UPPER_ROW\n"), "line 8: inf"),
        (tsplib("EXPLICIT", "1 2 3"), "no EDGE_WEIGHT_FORMAT"),
    ],
)
def test_bad_tsplib_files_name_their_fault(text, cause):
    assert cause in refusal(text, problem="tsp")
