"""The rules of docs/inputs.md, on inputs as people write them."""

import json

import pytest

from greedyq.problems.readers.detect import read_file
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.registry import PROBLEMS
from support.reading import Read, refusal
from support.samples import workbook


def arcs(read):
    """The probability of each way that influence runs."""
    ways = zip(read.instance.arcs.tolist(), read.instance.probabilities.tolist(), strict=True)
    return {(read.labels[u], read.labels[v]): pytest.approx(chance) for (u, v), chance in ways}


@pytest.mark.parametrize(
    ("text", "sets"),
    [
        (
            "Firm\tCovers\nAsh, Inc.\tnuts, glue\nElm; Sons\tglue\n",
            {"Ash, Inc.": ["glue", "nuts"], "Elm; Sons": ["glue"]},
        ),
        ("set\telements\np\tNuts (M8)\nq\tBolts (M8)\n", {"p": ["Nuts (M8)"], "q": ["Bolts (M8)"]}),
        ("set\telements\np\t(a) tin, Nuts (M8, zinc)\nq\tb\n", {"p": ["(a) tin", "Nuts (M8, zinc)"], "q": ["b"]}),
        ("set\telements\np\tBonn, DE; Oslo\nq\tLyon, FR\n", {"p": ["Bonn, DE", "Oslo"], "q": ["Lyon, FR"]}),
        ("set\titems\np\ta, b\np\tc\nq\tb, c\n", {"p": ["a", "b", "c"], "q": ["b", "c"]}),
        ("set\tmembers\np\tDoe, J.\np\tRoe, J.\nq\tDoe, J.\n", {"p": ["Doe, J.", "Roe, J."], "q": ["Doe, J."]}),
        ("set,items\np,milk tea\nq,tea rice\n", {"p": ["milk", "tea"], "q": ["rice", "tea"]}),
        ("set,items\np,New York;\nq,San Jose\n", {"p": ["New York"], "q": ["San Jose"]}),
        ('set,items\np,"a\n# 2\nb"\nq,b\n', {"p": ["# 2", "a", "b"], "q": ["b"]}),
        ("set,items\n# 1 shop,a;b\n# a note\nq,b\n", {"# 1 shop": ["a", "b"], "q": ["b"]}),
        ("set,element\np,a\np,NULL\nq,#N/A\nq,b\n", {"p": ["a"], "q": ["b"]}),
        ("""set\titems\np\t["O'Hara, J.", 'x [1]']\nq\t['x [1]']\n""", {"p": ["O'Hara, J.", "x [1]"], "q": ["x [1]"]}),
        ('set\titems\np\t{a,"b, c"}\nq\t{a}\n', {"p": ["a", "b, c"], "q": ["a"]}),
        ("set,items\np,['a b' 'c']\nq,[]\n", {"p": ["a b", "c"], "q": []}),
        (json.dumps([{"set": "p", "items": ['5" nail', "a, b"]}]), {"p": ['5" nail', "a, b"]}),
        ("Offers,\n,\nset,items\np,a;x;y\nq,b;x;y\n", {"p": ["a", "x", "y"], "q": ["b", "x", "y"]}),
    ],
)
def test_a_label_comes_back_whole(text, sets):
    assert Read(text, problem="set_cover").sets == {name: (items, 1) for name, items in sets.items()}


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("from,to,refs\na,b,1;2\nb,c,3;4\n", [("a", "b"), ("b", "c")]),
        ("from to\na,1 b,2\nb,2 c,3\n", [("a,1", "b,2"), ("b,2", "c,3")]),
        ("Links; all; 2026\n\nfrom,to\na|1,b\nb,c|2\n", [("a|1", "b"), ("b", "c|2")]),
        ("from,to\na,b\n% 5,b\n# two, or three, more\n", [("a", "b"), ("% 5", "b")]),
        ("weight,caller,callee\n5,1,2\n7,2,3\n", [(1, 2), (2, 3)]),
        ("id,caller,callee\n1,7,8\n2,8,9\n3,7,9\n", [(7, 8), (8, 9), (7, 9)]),
        (" src | dst \n-----+-----\n a   | b\n(1 row)\n", [("a", "b")]),
        ("+---+---+\n| u | v |\n+---+---+\n| a | b |\n+---+---+\n1 row in set (0.00 sec)\n", [("a", "b")]),
        ("src,dst\n---,---\na,b\n\n(1 rows affected)\n", [("a", "b")]),
        ("# weight from to\n5 a b\n", [("a", "b")]),
        ("from,to\nZA,NA\nBW,NA\n", [("NA", "ZA"), ("BW", "NA")]),
        ('from\tto\n"Big Al" Roe\t"b\t""c"" d"\n', [('"Big Al" Roe', 'b\t"c" d')]),
    ],
)
def test_the_header_settles_the_delimiter_and_the_ends(text, edges):
    assert list(Read(text, problem="vertex_cover").edges) == edges


@pytest.mark.parametrize(
    ("problem", "text", "cause"),
    [
        ("max_cut", "from,to\na,b\nb,#N/A\n", "line 3: a label is missing"),
        ("max_cut", "from,to\n1,2\n2,NA\n", "line 3: a label is missing"),
        ("max_cut", workbook([["from", "to"], ["a", "b"], ["b", "#N/A"]]), "line 3: a label is missing"),
        ("max_cut", "from,to\na,b;c\nb,c\n", "looks like a list"),
        ("max_cut", '[{"from": "a", "to": ["b", "c"]}, {"from": "b", "to": "c"}]', "looks like a list"),
        ("set_cover", 'set,element\np,"a, b"\np,a\nq,b\n', "looks like a list"),
        ("set_cover", "set,items\np,olive oil\nq,brown rice\n", "one name or a list"),
        ("set_cover", 'set,items\np,"a, b"\np,"c, d"\nq,"a, d"\n', "one name or a list"),
        ("set_cover", 'set,items\np,"a, b and c"\nq,"c, b"\n', "looks like a list"),
        ("set_cover", "set,element,value\np,a,1\nq,a,0\n", "rows that do not count"),
        ("set_cover", "set,a,b\np,1,0\nq,0,1\ndemand,1,1\n", "could hold demands"),
        ("set_cover", "# each must be covered twice\nset,element\np,a\n", "how often"),
        ("qubo", "# maximize\n0 1 3\n", "maximizing"),
        ("qubo", '{"fields": {"a": 1}, "couplings": {"a,b": 3}}', "linear and quadratic"),
        ("tsp", "from,to,minutes,status\na,b,2,OK\nb,c,0,ZERO_RESULTS\n", "'status' may mark legs"),
        ("max_cut", "ticket,caller,callee\n1,2,3\n2,3,4\n3,1,2\n4,2,4\n", "set source="),
        ("max_cut", "5 5 7\n1 2 1\n2 3 1\n", "truncated"),
        ("max_cut", "% sym unweighted\n% 6 4 4\n1 2\n2 3\n", "truncated"),
        ("set_cover", "set,cost,items\np,4,a\nq,,a\n", "line 3: the set 'q' has no cost"),
        ("set_cover", "set,cost,items\np,4,a\nq,NULL,a\n", "line 3: the set 'q' has no cost"),
        ("set_cover", "element,p,q\na,1,1\ncost,x,3\n", "line 3: the set 'p' has no cost"),
        ("set_cover", "set,cost,items\np,$4,a\nq,£3,a\n", "mix $ and £"),
        ("set_cover", "set,cost,items\np,€1.200,a\nq,€300,a\n", "decimal="),
        ("max_cut", "id,user_id,friend_id\n5,1,2\n7,2,3\n9,1,3\n", "'id', 'user_id', 'friend_id'; set source="),
        ("max_cut", "user,friend,year\n1,2,2020\n2,3,2021\n", "set source="),
        ("vertex_cover", "flight,plane,pilot\n1,2,3\n2,3,1\n", "set source="),
        ("max_cut", "game,home,away,goals\n7,1,2,3\n7,2,7,1\n", "set source="),
        ("tsp", "stop,demand,cost\na,1,2\nb,3,4\n", "set x= and y="),
        ("max_cut", "9 12\n1 2\n2 3\n", "truncated"),
        ("max_cut", "% bip unweighted\n1 1\n1 2\n", "bip"),
        ("tsp", "0,3,-1,4\n3,0,2,-1\n-1,2,0,5\n4,-1,5,0\n", "-1"),
        ("tsp", "from,to,cost\na,b,2\nb,c,-1\na,c,3\n", "-1"),
        ("tsp", "from,to,cost,direction\na,b,2,NE\n", "'NE' under 'direction'"),
        ("tsp", "from,to,cost,return_cost\na,b,2,3\n", "'return_cost' may say which way"),
        ("tsp", "a b {'length': 2, 'oneway': True}\n", "'oneway' may say which way"),
        ("tsp", "a b {'length': 2}\nb c {}\n", "have no 'length'"),
        ("tsp", "name,x,y,crs\na,1,2,Narnia\n", "coordinate system 'Narnia'"),
        ("tsp", 'name,location\na,"[5.1, 52.0]"\n', "latitude"),
        (
            "tsp",
            '{"origin_addresses": ["a"], "destination_addresses": ["a"], "rows": [{"elements": '
            '[{"status": "NOT_FOUND", "duration": null}]}]}',
            "status 'NOT_FOUND'",
        ),
        ("set_cover", "set,element,demand\np,a,2\nq,a,2\n", "'demand' could be a demand"),
        ("set_cover", "element,p,q,required\na,1,1,2\nb,0,1,1\n", "'required' could be a demand"),
        ("set_cover", "element,p,q,weight\na,1,1,5\nb,0,1,7\n", "weight must be one column if the sets are rows"),
        ("qubo", "i,j,q,offset\n0,1,2,5\n", "offset="),
        ("qubo", '{"h": {"a": 1}, "J": {"a,b": 2}}', "for ising"),
        ("influence", "from,to,relation\na,b,FOLLOWS\n", "who follows whom"),
        ("influence", "# u follows v\n1 2\n", "who follows whom"),
        ("influence", "Follower export\nfrom,to\na,b\n", "who follows whom"),
        ("influence", "from,to,relation\na,b,following\n", "who follows whom"),
        ("influence", '[{"user": "a", "following": ["b"]}]', "looks like a list"),
        ("influence", "user,followers\na,b;c\n", "looks like a list"),
        ("influence", "follower,a,b\na,0,1\nb,0,0\n", "each row is where its edges end"),
        ("tsp", "to/from,a,b\na,0,1\nb,3,0\n", "each row is where its edges end"),
        ("tsp", "from,to,distance,unit\na,b,1.2,km\nb,c,800,m\n", "'unit' differs"),
        ("set_cover", "set,cost,currency,items\np,400,JPY,a\nq,3,USD,a\n", "'currency' differs"),
        ("set_cover", "set,items,available\np,a,no\nq,a,yes\n", "rows that do not count"),
        ("max_cut", "from,to,deleted_at\na,b,NULL\nb,c,2026-01-02\n", "rows that do not count"),
        ("set_cover", "set,element,quantity\np,a,2\n", "'quantity' could be a demand"),
        ("set_cover", "set,unit_price,items\np,NULL,a\nq,3,a\n", "'unit_price' could be the weight"),
        ("set_cover", "set,Unit Price,items\np,40/box,a\n", "set weight="),
        ("set_cover", "set,Fee,items\np,40,a\n", "'Fee' could be the weight"),
        ("set_cover", "set,Quote,items\np,€40,a\n", "'Quote' could be the weight"),
        ("influence", "# follower network\n1 2\n", "who follows whom"),
        ("set_cover", "set,Weight (kg),Unit price,items\np,40,3,a\n", "could be the weight"),
        ("set_cover", "set,cost,item\np,4,a\n,,b\nq,3,b\n", "line 3: the set's name is missing"),
        ("set_cover", "set,cost,items\nNULL,1,a\nq,3,a\n", "line 2: the set's name is missing"),
        ("set_cover", "set\titems\np\tpipe 1,5m, glue\nq\tglue\n", "commas within numbers"),
        ("set_cover", "set,cost,items\nShell,1,a\nBP,2,b\nTotal,3,a;b\n", "could be data or hold the sums"),
        ("max_cut", "1 - 2\n2 - 3\n", "'-' marks no value"),
        ("max_cut", "New York Boston\nBoston Reno\nReno Waco\n", "line 1 could be a title or a row"),
        ("max_cut", "a b\nb c 2\nc d 3\n", "line 1 could be a title or a row"),
        ("max_cut", "ann,bob\nstart,end\nbob,cy\ncy,ann\n", "line 1 could be a title or a row"),
        ("qubo", "i,j,k,value\n0,1,2,3\n", "'k' could change the objective"),
        ("ising", "i,j,J,h\n0,1,2,3\n", "'h' could change the objective"),
        ("ising", "# H = -sum J s s\n0 1 3\n", "negated sum"),
        ("qubo", "# two spins\n# vartype=SPIN\n0 1 3\n", "for ising"),
        ("qubo", "# offset: 1,500\n0 1 3\n", "may state an offset"),
        ("qubo", "# offset: 3/2\n0 1 3\n", "may state an offset"),
        ("qubo", "# lattice constant 3.5\n0 1 3\n", "may state an offset"),
        ("qubo", "# offset 4\n# constant 2\n0 1 3\n", "may state an offset"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_what_could_be_read_wrongly_is_refused(problem, text, cause):
    assert cause in refusal(text, problem=problem, **({"budget": "1"} if problem == "influence" else {}))


ONE_WAY = {("a", "b"): 0.2}
MIXED = {("a", "b"): 0.2, ("b", "c"): 0.5, ("c", "b"): 0.5}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("follower,followed,probability\nb,a,0.2\n", ONE_WAY),
        ("since,followee_id,follower_id,p\n2020,a,b,20%\n", ONE_WAY),
        ("user,follows,chance\nb,a,0.2\n", ONE_WAY),
        ("follower,user,Probability (%)\nb,a,20\n", ONE_WAY),
        ("user,followed_by,p\na,b,0.2\n", ONE_WAY),
        ("p,followed_by,user\n0.2,b,a\n", ONE_WAY),
        ("user,follower_of,p\nb,a,0.2\n", ONE_WAY),
        ("paper,cited_by,p\na,b,0.2\n", ONE_WAY),
        ("receiver,sender,p\nb,a,0.2\n", ONE_WAY),
        ("follower,followed,p %\nb,a,20\nc,b,50%\n", {("a", "b"): 0.2, ("b", "c"): 0.5}),
        ("# films directed by Nolan\na b 0.2\n", {("a", "b"): 0.2, ("b", "a"): 0.2}),
        ("Directed calls\nfrom,to,p\na,b,0.2\n", ONE_WAY),
        ("# Directed graph\na b 0.2\n", ONE_WAY),
        ("% asym posweighted\na b 0.2\n", ONE_WAY),
        ("# directed: false\na b 0.2\n", {("a", "b"): 0.2, ("b", "a"): 0.2}),
        ("from,to,weight,activation_prob,direction\nb,a,1,0.2,<-\n", ONE_WAY),
        ("Source,Target,Type,Weight\na,b,Directed,0.2\nb,c,Undirected,0.5\n", MIXED),
        ("from,to,p,bidirectional\na,b,0.2,no\nb,c,0.5,yes\nc,b,0.5,yes\n", MIXED),
        ("from,to,p,oneway\nb,a,0.2,T\nb,c,0.5,B\n", MIXED),
        (
            '{"links": [{"source": "a", "target": "b", "p": 0.2, "directed": true}, '
            '{"source": "b", "target": "c", "p": 0.5, "directed": false}]}',
            MIXED,
        ),
        (
            '<graphml><key id="p" attr.name="p"/><graph edgedefault="undirected"><edge source="a" target="b" '
            'directed="true"><data key="p">0.2</data></edge><edge source="b" target="c"><data key="p">0.5</data></edge>'
            "</graph></graphml>",
            MIXED,
        ),
        (
            '<gexf><graph defaultedgetype="directed"><edges><edge source="a" target="b" weight="0.2"/>'
            '<edge source="b" target="c" weight="0.5" type="undirected"/></edges></graph></gexf>',
            MIXED,
        ),
    ],
)
def test_direction_and_probability_are_honoured(text, expected):
    assert arcs(Read(text, problem="influence", budget="1")) == expected


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("from,to,km,One Way\na,b,1,t\nb,c,1,t\nc,a,5,f\n", {}),
        ("from,to,km,road\na,b,1,one-way\nb,c,1,One way\nc,a,5,two-way\n", {}),
        ("from,to,cost_s,reverse_cost_s\na,b,1,-1\nb,c,1,-1\nc,a,5,5\n", {}),
        ("from,to,length_m,cost,reverse_cost\na,b,1,9,-9\nb,c,1,9,-9\nc,a,5,9,9\n", {"weight": "length_m"}),
        ("from,to,forward_cost,backward_cost\na,b,1,\nb,c,1,\nc,a,5,5\n", {}),
    ],
)
def test_one_way_roads_are_honoured(text, options):
    assert Read(text, problem="tsp", **options).instance.table.tolist() == [[0, 1, 5], [6, 0, 1], [5, 6, 0]]


@pytest.mark.parametrize(
    "text",
    [
        "# offset: 7\n0 0 -1\n0 1 3\n",
        "# 2 variables, energy shift 7.\n0 0 -1\n0 1 3\n",
        "0 0 -1\n0 1 3\n# offset 7\n",
        "c constant = 7\np qubo 0 2 1 1\n0 0 -1\n0 1 3\n",
        '{"linear": [-1, 0], "quadratic": {"(0, 1)": 3}, "offset": 7}',
        '{"Q": {"0,0": -1, "0,1": 3}, "offset": 7}',
        '{"Q": [[-1, 3], [0, 0]], "offset": 7}',
        '{"0,0": -1, "0,1": 3, "offset": 7}',
        '{"terms": [{"i": 0, "j": 0, "q": -1}, {"i": 0, "j": 1, "q": 3}], "offset": 7}',
    ],
)
def test_an_offset_is_honoured(text):
    model = Read(text, problem="qubo").instance
    assert (model.offset, model.node_weights.tolist(), model.weights.tolist()) == (7, [-1, 0], [3])


def geojson(crs):
    points = [{"type": "Point", "coordinates": point} for point in ([5.5, 52.25], [4.5, 50.75])]
    return json.dumps({"type": "GeometryCollection", "crs": crs, "geometries": points})


@pytest.mark.parametrize(
    "text",
    [
        'name,lat_lng\na,"52.25,5.5"\nb,"50.75,4.5"\n',
        "name\tlat,lon\na\t52.25,5.5\nb\t50.75, 4.5\n",
        "Stop;LonLat\na;5.5 52.25\nb;4.5 50.75\n",
        "Stop\tCoordinates\tNote\na\t(52.25, 5.5)\tx\nb\t(50.75, 4.5)\tx\n",
        "name,x,y,srid\na,5.5,52.25,4326\nb,4.5,50.75,4326\n",
        "# CRS: EPSG:4258\nname,x,y\na,5.5,52.25\nb,4.5,50.75\n",
        "name,geom\na,SRID=4326;POINT(5.5 52.25)\nb,SRID=4326;POINT(4.5 50.75)\n",
        '{"crs": "EPSG:4326", "stops": [{"x": 5.5, "y": 52.25}, {"x": 4.5, "y": 50.75}]}',
        geojson({"type": "EPSG", "properties": {"code": 4326}}),
        geojson({"type": "name", "properties": {"name": "urn:ogc:def:crs:OGC:1.3:CRS84"}}),
        geojson("EPSG:4612"),
        "# 14 Mill Road,52.25,5.5\nDepot,50.75,4.5\n",
    ],
)
def test_degrees_are_measured_on_the_globe(text):
    cities = Read(text, problem="tsp", **({"metric": "haversine"} if "Mill" in text else {})).instance
    assert (cities.metric, cities.table.tolist()) == ("haversine", [[52.25, 5.5], [50.75, 4.5]])


def test_a_projected_system_is_a_plane():
    assert Read(geojson({"properties": {"name": "EPSG:28992"}}), problem="tsp").instance.metric == "euclidean"


def test_places_with_a_repeated_or_missing_name_are_all_stops():
    read = Read("name,lat,lon\nDepot,1,1\nShop,2,2\n,3,3\nShop,4,4\nNULL,0,0\n", problem="tsp", start="Depot")
    assert read.labels == ["Depot", "Shop", "place 3", "Shop (place 4)", "place 5"]
    assert "repeated name (3)" in read.warnings
    assert "'place 5' is at latitude 0, longitude 0" in read.warnings


@pytest.mark.parametrize(
    ("cells", "costs"),
    [
        (("$1,200", "$35"), [1200, 35]),
        (("1.200,50 €", "3 €"), [1200.5, 3]),
        (("£ 0.125", "4"), [0.125, 4]),
        (("12 EUR", "EUR 3.50"), [12, 3.5]),
        (("12.5%", "3 %"), [0.125, 0.03]),
    ],
)
def test_numbers_are_read_as_a_spreadsheet_shows_them(cells, costs):
    text = "set\tcost\titems\np\t{}\ta\nq\t{}\tb\n".format(*cells)
    assert Read(text, problem="set_cover").instance.costs.tolist() == costs


def test_a_column_that_could_hold_the_values_is_not_left_out():
    assert "set value=" in refusal("set,element,population_2020\np,a,5\n", problem="max_coverage", budget="1")


@pytest.mark.parametrize(
    ("text", "sets"),
    [
        ("element,Low cost,Premium\na,1,0\nb,1,1\n", {"Low cost": (["a", "b"], 1), "Premium": (["b"], 1)}),
        ("set,cost_center,items\np,12-A,a\n", {"p": (["a"], 1)}),
        ("set,cost,items,currency\np,1,a,EUR\nq,2,b,EUR\nTotal,3,,EUR\n", {"p": (["a"], 1), "q": (["b"], 2)}),
    ],
)
def test_only_costs_are_read_as_costs(text, sets):
    assert Read(text, problem="set_cover").sets == sets


@pytest.mark.parametrize("name", ["NA", "None", "null", "nan", "Null", "Nan"])
@pytest.mark.parametrize(
    ("problem", "text"),
    [
        ("set_cover", "set,cost,items\n@,3,a\nAsia,2,b\n"),
        ("set_cover", "set,element\n@,a\nAsia,a\n"),
        ("set_cover", "set,items\np,@;Asia\n"),
        ("set_cover", '[{"set": "p", "element": "@"}, {"set": "p", "element": "Asia"}]'),
        ("tsp", "name,lat,lon\n@,44.9,7.5\nAsti,44.9,8.2\n"),
        ("max_cut", "from,to\nAsia,@\n@,Peru\n"),
        ("max_cut", '[{"from": "Asia", "to": "@"}]'),
    ],
)
def test_a_name_like_a_missing_value_is_a_label_where_the_file_shows_it(problem, text, name):
    read = Read(text.replace("@", name), problem=problem)
    assert name in read.labels + read.others


@pytest.mark.parametrize(
    ("problem", "text", "kind"),
    [
        ("max_cut", "from,to\nP1,NA\nP2,P1\n", "edge_list"),
        ("max_cut", "from,to\nNA,ann\nann,bob\n", "edge_list"),
        ("set_cover", "set,element\np,NA\np,Asia\n", "sets"),
        ("set_cover", "set,element\nNA,a\nAsia,b\n", "sets"),
    ],
)
def test_a_name_that_could_be_a_missing_value_is_refused_until_the_format_is_set(problem, text, kind):
    assert f"if it is a name, set format={kind}" in refusal(text, problem=problem)
    read = Read(text, problem=problem, format=kind)
    assert "NA" in read.labels + read.others


def test_na_among_numbered_elements_is_no_element():
    assert Read("set,element\np,1\np,NA\n", problem="set_cover").sets == {"p": ([1], 1)}


def test_a_weight_beside_each_element_is_its_value():
    ticks = Read("element,p,q,weight\na,1,0,5\nb,1,1,7\n", problem="max_coverage", budget="1")
    pairs = Read("set,element,weight\np,a,5\np,b,7\nq,b,7\n", problem="max_coverage", budget="1", value="weight")
    for read in ticks, pairs:
        assert (read.labels, read.instance.values.tolist()) == (["p", "q"], [5, 7])


def test_legs_may_carry_the_coordinates_of_both_ends():
    text = "from,from_lat,from_lon,to,to_lat,to_lon,km\na,1,2,b,3,4,7\n"
    assert Read(text, problem="tsp").instance.table.tolist() == [[0, 7], [7, 0]]


def test_a_request_may_give_an_adjacency_matrix():
    graph = {"matrix": [[1, 1, 0], [1, 0, 1], [0, 1, 0]], "nodes": ["a", "b", "c"], "node_weights": [5, 1, 2]}
    assert Read({"problem": "vertex_cover", "graph": graph}).optimum() == 6


@pytest.mark.parametrize(
    ("problem", "text", "sentence"),
    [
        ("influence", "follower,followed,p\nfan,star,0.2\n", "star passes news to fan, with probability 0.2"),
        ("influence", "from,to\na,b\n", "a and b pass news to each other"),
        ("set_cover", "set\tcost\titems\nAsh, Inc.\t40\ta, b, c\n", "Ash, Inc. costs 40, and covers a, b and c"),
        ("set_cover", "set\titems\np\tBonn, DE; Oslo\n", 'p covers "Bonn, DE" and Oslo'),
        ("tsp", "name,lon,lat\nOslo,10.75,59.91\n", "Oslo is at latitude 59.91 and longitude 10.75"),
        ("tsp", ",a,b\na,0,4\nb,5,0\n", "The way from a to b costs 4, and the way back 5"),
        ("tsp", "from,to,km\na,b,4\n", "The way from a to b costs 4, and so does the way back"),
        ("qubo", "i,j,q\nx,y,-3\n", "The term x times y has the coefficient -3"),
        ("max_cut", "from;to;weight\na;b;1,5\n", "a is joined to b, with weight 1.5"),
        ("vertex_cover", "p edge 2 0\n", None),
    ],
)
def test_the_example_says_how_the_first_row_was_read(problem, text, sentence):
    assert Read(text, problem=problem, **({"budget": "1"} if problem == "influence" else {})).input.example == sentence


def test_bytes_that_are_no_text_are_not_replaced_in_a_label():
    assert "not text" in refusal(bytes(range(255, -1, -1)), problem="max_cut")


def test_leda_is_refused_by_name_even_if_it_is_asked_for():
    assert "a LEDA file" in refusal("LEDA.GRAPH\nint\nint\n-2\n", problem="max_cut", format="leda")


def test_a_json_request_keeps_the_warning_about_its_encoding():
    body = '{"problem": "max_cut", "graph": {"edges": [["Köln", "Bonn"]]}}'.encode("cp1252")
    assert "windows-1252" in Read(body).warnings


@pytest.mark.parametrize(
    "text",
    [
        "lat (rad),lon_radians\n-0.5235987756,1.0471975512\n0.5235987756,-1.0471975512\n0,0\n",
        "lat,N/S,lon,E/W\n30,S,60,E\n30,N,60,W\n0,N,0,E\n",
        "lat,N/S,lon,E/W\n-30,S,60,E\n30,N,-60,W\n0,N,0,E\n",
    ],
)
def test_radians_and_a_column_of_hemispheres_are_honoured(text):
    points = read_file(text.encode(), ReadOptions(PROBLEMS["tsp"])).points
    assert points.ravel().tolist() == pytest.approx([-30, 60, 30, -60, 0, 0])


def test_eastings_from_several_utm_zones_are_refused():
    text = "easting,northing,zone\n500000,5000000,32U\n400000,5000100,{}\n450000,5100000,32T\n"
    assert "several UTM zones" in refusal(text.format("33U"), problem="tsp")
    assert len(Read(text.format("32U"), problem="tsp").labels) == 3
