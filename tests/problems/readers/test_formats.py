"""The graph file formats: detection, dialects, encodings and errors."""

import gzip
from itertools import combinations

import pytest

from support.reading import Read, refusal
from support.samples import EDGES, files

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
        ("x y\na b\n", {("x", "y"): 1, ("a", "b"): 1}),
        ('{"a": {"b": {"0": {}, "1": {}}}, "b": {"a": {"0": {}, "1": {}}}}', {("a", "b"): 2}),
        ("7 0\n", {(0, 7): 1}),
        ("1 2\r3 4\n5 6\r", {(1, 2): 1, (3, 4): 1, (5, 6): 1}),
        ("1,2.0\n2,3.0\n", {(1, 2): 1, (2, 3): 1}),
        ("1.000e+00 1.200e+01\n", {(1, 12): 1}),
        ("m n\nu v\nx y\n", {("m", "n"): 1, ("u", "v"): 1, ("x", "y"): 1}),
        ("a\tb\t2020-01-31\nc\td\t2020-02-01\n", {("a", "b"): 1, ("c", "d"): 1}),
        ("(0, 0) (0, 1) {'weight': 3}\n", {("(0, 0)", "(0, 1)"): 3}),
        ("p edge 3 2\ne 0 1\ne 1 2\n", {(0, 1): 1, (1, 2): 1}),
        ("p edge 3 4\ne 1 2\ne 2 3\n", {(1, 2): 1, (2, 3): 1}),
        ("p edge 2 1\ne 1 2\ne 2 1\n", {(1, 2): 1}),
        ("% k4\n4 6\n2 3 4\n1 3 4\n1 2 4\n1 2 3\n", dict.fromkeys(combinations(range(1, 5), 2), 1)),
        (
            'graph [ node [ id 1 label "a 1e5" ] node [ id 2 label "b" ] edge [ source 1 target 2 weight 2e-03 ] ]',
            {("a 1e5", "b"): 0.002},
        ),
        (
            '<graphml><key id="w" attr.name="EdgeWeight" attr.type="String"><default>4</default></key>'
            '<graph><edge source="a" target="b"/></graph></graphml>',
            {("a", "b"): 4},
        ),
        ("*Vertices 3\n*Matrix\n0 1.5 0\n1.5 0 2\n0 2 0\n", {(1, 2): 1.5, (2, 3): 2}),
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


def test_node_weights_get_a_warning_in_max_cut():
    assert "node weights were ignored" in Read("2 1 10\n5 2\n3 1\n", problem="max_cut").warnings


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("# nothing\n", "empty"),
        ("p edge 3 1\ne 1 4\n", "line 2: node 4"),
        ("p edge 3 1\n\ne 0 3\n", "line 3: node 0"),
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
    assert "no path from 'n9' to 'n0'" in refusal(text, problem="tsp")
    assert Read(text, problem="tsp", directed="false").optimum() == 8
    assert Read(text, problem="tsp", x="x", y="y").optimum() == 18
