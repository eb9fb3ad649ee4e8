"""Whatever is not used is named, and whatever is not read is refused by its own name."""

import bz2
import io
import json
import lzma
import pickle
import zipfile

import networkx as nx
import pytest

from support.reading import Read, refusal

PLACES = "name,lat,lon\na,59.9,10.7\nb,60.4,5.3\nc,63.4,10.4\n"
POINT = {"type": "Feature", "properties": {}, "geometry": {"type": "Point", "coordinates": [1, 2]}}
LINE = {"type": "Feature", "properties": {}, "geometry": {"type": "LineString", "coordinates": [[1, 2], [3, 4]]}}


def zipped(name):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, "1 2")
    return file.getvalue()


@pytest.mark.parametrize(
    ("problem", "text", "named"),
    [
        ("tsp", "name,x,y,colour,demand,due\na,0,0,red,3,9\n", "'demand', 'due', 'colour' were not used. the tour"),
        ("tsp", ",a,b,demand\na,0,1,5\nb,1,0,5\n", "'demand' was not used"),
        ("tsp", "from,to,distance,duration\na,b,1,2\n", "'duration' was not used"),
        ("tsp", "from,to,toll\na,b,2\n", "'toll' was read as the weight"),
        ("tsp", '{"distance_matrix": [[0, 1], [1, 0]], "time_windows": []}', "'time_windows' was not used"),
        ("tsp", json.dumps({"type": "FeatureCollection", "features": [POINT, LINE]}), "1 of 'linestring'"),
        ("tsp", '<gpx><wpt lat="1" lon="2"/><trk><trkseg><trkpt lat="1" lon="2"/></trkseg></trk></gpx>', "'trkpt'"),
        ("tsp", "0,3,0,4\n3,0,2,0\n0,2,0,5\n4,0,5,0\n", "free legs"),
        ("max_cut", "Links of 2026\nsource,target\na,b\n", "above line 2 was read as a title"),
        ("max_cut", "source,target,cost_centre\na,b,7\n", "'cost_centre' was not used"),
        ("max_cut", "a b {'capacity': 3}\n", "'capacity' was not used"),
        (
            "max_cut",
            "1 2 5 1600000000\n1 3 6 1600000001\n2 3 1 1600000002\n3 4 1 1600000003\n1 4 2 1600000004\n",
            "column 4",
        ),
        ("vertex_cover", "source,target,weight\na,b,7\n", "'weight' was not used"),
        ("vertex_cover", "graph [ node [ id 1 size 3 ] edge [ source 1 target 1 ] ]", "'size' was not used"),
        ("set_cover", "set,element,note\nn,a,old\nm,,\n", "'note' was not used. some sets (1, such as 'm') have no"),
        ("set_cover", "b,a,set,note\n1,0,p,old\n0,1,q,new\n", "'note' was not used"),
    ],
)
def test_what_is_not_used_is_named(problem, text, named):
    assert named in Read(text, problem=problem).warnings


@pytest.mark.parametrize(
    ("problem", "text", "cause"),
    [
        ("vertex_cover", PLACES, "gives points, as for tsp"),
        ("max_cut", PLACES.partition("\n")[2], "gives points, as for tsp"),
        ("max_cut", "x,y\n0,0\n8,1\n", "gives points, as for tsp"),
        ("set_cover", PLACES, "gives points, as for tsp"),
        ("max_cut", json.dumps(POINT), "gives points, as for tsp"),
        ("max_cut", '{"code": "Ok", "durations": [[0, 1], [1, 0]]}', "gives a matrix, as for ising, qubo, tsp or vrp"),
        ("vertex_cover", "0 1 2 3\n1 0 4 5\n2 4 0 6\n3 5 6 0\n", "gives a matrix, as for ising, qubo, tsp or vrp"),
        ("tsp", "set,element\na,1\n", "gives sets, as for coloring, max_coverage or set_cover"),
        ("vertex_cover", "p hs 3 1\n1 2 3\n", "hitting set"),
        ("vertex_cover", "graph [ node [ id 1 ] node [ id 2 ] ]", "no edges"),
        ("vertex_cover", '{"nodes": [{"id": 1}, {"id": 2}], "ties": []}', "no edges"),
        ("max_cut", "from_id,distance_km\na,1\n", "set source= and target="),
        ("max_cut", "from,to,distance_km\na,b,3\nb,c,4 km\n", "line 3: '4 km' is not a number"),
        ("max_cut", '{"links": [{"source": 1, "target": 2, "weight": NaN}]}', "not a finite number"),
        ("max_cut", "p edge 4 4\ne 1 2\ne 1 3\n", "truncated"),
        ("tsp", ",a,b,c\na,0,1,2\nb,1,0\nc,2,3,0\n", "line 3: the matrix's row has 3 cells"),
        ("tsp", '{"code": "TooBig", "message": "Too many table coordinates"}', "'TooBig'"),
        ("tsp", '{"origin_addresses": ["a"], "destination_addresses": ["b"], "rows": []}', "the same places"),
        ("set_cover", "set,element,cost\nn,a,3\nn,b,4\n", "costs 3, but 4 elsewhere"),
        ("set_cover", "p hs 3 2\n1 2\n", "declares 2 hyperedges"),
    ],
)
def test_an_input_that_cannot_be_right_says_why(problem, text, cause):
    assert cause in refusal(text, problem=problem)


@pytest.mark.parametrize(
    ("problem", "text", "options", "optimum"),
    [
        ("tsp", "from,to,km,minutes\na,b,2,3\n", {"weight": "minutes"}, 6),
        (
            "tsp",
            '{"code": "Ok", "durations": [[0, 1], [2, 0]], "distances": [[0, 5], [6, 0]]}',
            {"weight": "distance"},
            11,
        ),
        ("tsp", '{"1": [2, 3], "2": [1, 3], "3": [1, 2]}', {"format": "edge_list"}, 3),
        ("vertex_cover", "0 1 1\n1 0 0\n1 0 0\n", {"format": "matrix"}, 1),
        ("max_cut", "1 2 3 7\n2 3 1 8\n1 3 1 9\n3 4 1 9\n1 4 1 9\n", {"weight": "3"}, 6),
        ("set_cover", ",a,b,c\np,1,1,1\nq,0,1,0\n", {"sets_in": "rows"}, 1),
        ("set_cover", '[["p", 1], ["p", 2], ["q", 2]]', {"set": "1", "element": "2"}, 1),
        ("set_cover", "p,a\np,b\nq,b\nq,c\n", {"set": "1", "element": "2"}, 2),
    ],
)
def test_two_readings_are_refused_with_the_option_that_settles_them(problem, text, options, optimum):
    assert f"{next(iter(options))}=" in refusal(text, problem=problem)
    assert Read(text, problem=problem, **options).optimum() == optimum


@pytest.mark.parametrize(
    ("data", "name"),
    [
        ("// a\nstrict digraph G {\n graph [x=1]\n a -> b\n}", "DOT"),
        ("c a\np cnf 2 1\n1 -2 0\n", "CNF"),
        ('<?xml version="1.0"?>\n<osm version="0.6"></osm>', "OpenStreetMap"),
        ("<!DOCTYPE html><html></html>", "HTML"),
        ('<rss xmlns="urn:news"/>', "'rss'"),
        ('{"type": "Topology"}', "TopoJSON"),
        ("NAME x\nROWS\n N COST\nCOLUMNS\n", "MPS"),
        (b"PAR1\x15\x04", "Parquet"),
        (b"GIF89a\x01\0\x01\0\x80", "image"),
        (b"RIFF\x24\x0a\0\0WEBPVP8 ", "image"),
        (b"\0\0\0\x18ftypheic\0\0\0\0", "HEIC"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0", "video"),
        (b'<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"/>', "SVG image"),
        (b"{\\rtf1\\ansi a,b}", "rich text"),
        (pickle.dumps([(1, 2)]), "pickle"),
        (bz2.compress(b"1 2"), "bzip2"),
        (lzma.compress(b"1 2"), "xz"),
        (zipped("xl/workbook.bin"), "xlsb"),
        ("LEDA.GRAPH\nstring\nint\n-2\n", "LEDA"),
        ('"_id","_labels","name","_start","_end","_type"\n', "Neo4j"),
        (zipped("doc.kml"), "KMZ"),
        (zipped("edges.txt"), "zip archive"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 14 else "",
)
@pytest.mark.parametrize("problem", ["max_cut", "set_cover"])
def test_a_format_that_is_not_read_is_refused_by_its_name(data, name, problem):
    assert name in refusal(data, problem=problem)


@pytest.mark.parametrize("write", [nx.write_graph6, nx.write_sparse6, nx.write_adjlist])
@pytest.mark.parametrize("bare", [False, True])
def test_the_unweighted_formats_of_networkx_are_read_with_or_without_their_headers(write, bare):
    graph = nx.petersen_graph()
    write(graph, file := io.BytesIO())
    data = file.getvalue().split(b"<<")[-1].split(b"# \n")[-1] if bare else file.getvalue()
    assert Read(data, problem="max_cut").edges == dict.fromkeys(graph.edges, 1)
