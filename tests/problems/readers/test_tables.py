"""Tables as text and as workbooks."""

import pytest

from support.reading import Read, refusal
from support.samples import XLS, ods, workbook

TWO_EDGES = {("Köln", "Liège"): 1.5, ("Bonn", "Liège"): 1200}


@pytest.mark.parametrize(
    "text",
    [
        "source,target,weight\nKöln,Liège,1.5\nLiège,Bonn,1200\n",
        "Rail links, 2026\n\nSOURCE;TARGET;WEIGHT\nKöln;Liège;1,5\n;;\nLiège;Bonn;1.200\n",
        "Rail links,,\nexported today,,\nFrom,To,Distance (km)\nKöln,Liège,1.5\n,,\nLiège,Bonn,1200\n,,\n",
        'note,Weight,Target,Source\n"a, b",1.5,Liège,Köln\n"two\nlines","1,200.0",Bonn,Liège\n',
        '"source","target","weight"\n"Köln","Liège","1,5"\n"Liège","Bonn","1200"\n',
        "source, target, weight\nKöln, Liège , 1.5\n Liège, Bonn, 1.2e3\n",
        "source,target,weight,\nKöln,Liège,1.5,\nLiège,Bonn,1200,\n",
        "sep=;\nsource;target;weight\nKöln;Liège;1,5\nLiège;Bonn;1 200\n",
        "source|target|weight\nKöln|Liège|1.5\nLiège|Bonn|1200\n",
        "Köln,Liège,1.5\nLiège,Bonn,1200\n",
        "Köln Liège 1,5\nLiège Bonn 1200\n",
        "town,other town,km\nKöln,Liège,1.5\nLiège,Bonn,1200\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_table_as_people_type_it(text, encoding):
    assert Read(text.encode(encoding), problem="max_cut").edges == TWO_EDGES


def test_the_response_names_the_columns_and_options_choose_them():
    text = "Sender,Receiver,cost,length,via\na,b,1,2,c\n"
    assert "source= and target=" in refusal(text, problem="max_cut")
    assert "weight=" in refusal(text, problem="max_cut", source="sender", target="Receiver")
    read = Read(text, problem="max_cut", source="sender", target="Receiver", weight="length")
    assert read.input.columns == {"source": "Sender", "target": "Receiver", "weight": "length"}
    assert read.edges == {("a", "b"): 2}
    assert "weight='km'" in refusal(text, problem="max_cut", source="sender", target="Receiver", weight="km")
    assert "'minutes' was not used" in Read("from,to,minutes\na,b,4\n", problem="max_cut").warnings


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ("7,8\n8,-9", [-9, 7, 8]),
        ("007,7\n7,8", ["007", "7", "8"]),
        ("+7,7\n-0,0", ["+7", "7", "-0", "0"]),
        ("NA,null\nnan,None", ["NA", "null", "nan", "None"]),
        ("1.0,1\n1e3,1000", ["1.0", "1", "1e3", "1000"]),
        ("True,False\nFalse,true", ["True", "False", "true"]),
        ("#a,#b\n%c,=1+1", ["#a", "#b", "%c", "=1+1"]),
        ('"Doe, J.","say ""hi"""', ["Doe, J.", 'say "hi"']),
        ("1,99999999999999999999999", ["1", "99999999999999999999999"]),
        ("1,2\n" * 300 + "02,x", ["1", "2", "02", "x"]),
    ],
)
def test_labels_are_kept_as_the_file_spells_them(rows, labels):
    assert Read(f"source,target\n{rows}\n", problem="max_cut").labels == labels


@pytest.mark.parametrize(
    ("text", "option", "settled"),
    [
        ("source;target;weight\na;b;1.250\n", {"decimal": "comma"}, {("a", "b"): 1250}),
        ("source\ttarget\tweight\na\tb\t1,250\n", {"decimal": "comma"}, {("a", "b"): 1.25}),
        ("host,peer\na,b\n", {"header": "true"}, {("a", "b"): 1}),
        ("a,b\nc,d\n", {"header": "false"}, {("a", "b"): 1, ("c", "d"): 1}),
    ],
)
def test_an_ambiguous_table_names_the_option_that_settles_it(text, option, settled):
    assert f"{next(iter(option))}=" in refusal(text, problem="max_cut")
    assert Read(text, problem="max_cut", **option).edges == settled


def test_labels_that_are_also_column_names_stay_edges():
    assert len(Read("u v\nv w\nw u\n", problem="max_cut").edges) == 3
    assert len(Read("a,start\nstart,end\n", problem="max_cut").edges) == 2


@pytest.mark.parametrize("twin", ["KÖLN", "Ko\u0308ln", "Köln.", "\uff2böln"])
def test_labels_that_look_alike_stay_apart_with_a_warning(twin):
    read = Read(f"source,target\nKöln,Bonn\nBonn,{twin}\n", problem="max_cut")
    assert read.labels == ["Köln", "Bonn", twin]
    assert "look alike" in read.warnings


def test_a_row_that_looks_like_a_comment_gets_a_warning():
    assert Read("#my graph\n1 2\n# more\n2 3\n", problem="max_cut").labels == [1, 2, 3]
    assert "start with #" in Read("1 2\n#more edges\n2 3\n", problem="max_cut").warnings


def test_a_missing_end_is_not_taken_from_the_weights():
    assert "target=" in refusal("source,weight\na,1\nb,2\n", problem="max_cut")


def test_tiny_weights_keep_every_digit():
    weight = "0.00000000000000000001234567890123"
    assert Read(f"source,target,weight\na,b,{weight}\n", problem="max_cut").edges == {("a", "b"): float(weight)}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,b,1\n\nb,c,heavy", "line 4: 'heavy' is not a number"),
        ("a,b,1\nb,c", "line 3: a number is missing"),
        ("a,b,1\nb,,1", "line 3: a label is missing"),
        ("a,b,1\nb,c,1,5", "line 3: 4 fields"),
        ("a,b,1,5\nb,c,1,5", "line 2: 4 fields"),
        ("a,b,inf", "line 2: inf"),
        ("a,b,NaN", "line 2: nan"),
        ('a,b,1\n"b,c,1', "quotation mark"),
        ("", "no rows"),
    ],
)
def test_a_bad_row_is_named_by_its_line(rows, cause):
    assert cause in refusal(f"source,target,weight\n{rows}\n", problem="max_cut")


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("name,x,y\na,0,0\nb,3,0\nc,3,4\n", ["a", "b", "c"]),
        ("Y;X\n0;0\n0;3,0\n4;3\n", [0, 1, 2]),
        ("0 0\n3.0 0\n3 4\n", [0, 1, 2]),
        ("a,0,0\nb,3,0\nc,3,4\n", ["a", "b", "c"]),
        (",a,b,c\na,0,3,5\nb,3,0,4\nc,5,4,0\n", ["a", "b", "c"]),
        ("Distances\nkm;a;b;c\nc;5;4;-\na;-;3,0;5\nb;3;-;4\n", ["a", "b", "c"]),
        ("A,B,city,C,note\n0,3,a,5,x\n3,0,b,4,\n5,4,c,0,y\n", ["a", "b", "c"]),
        (",1,2,3\n1,,3,5\n2,3,,4\n3,5,4,\n", [1, 2, 3]),
        ("a\tb\tc\na\t0\t3\t5\nb\t3\t0\t4\nc\t5\t4\t0\n", ["a", "b", "c"]),
        ("from,to,cost\na,b,3\nb,c,4\nc,a,5\n", ["a", "b", "c"]),
    ],
)
def test_a_right_triangle_as_points_a_matrix_or_edges(text, labels):
    read = Read(text, problem="tsp")
    assert (read.labels, read.optimum()) == (labels, 12)


def test_bare_numbers_need_a_format():
    assert "format=points" in refusal("1 0 0\n2 3 0\n3 3 4\n", problem="tsp")
    assert Read("1 0 0\n2 3 0\n3 3 4\n", problem="tsp", format="points", metric="manhattan").optimum() == 14
    assert "format=matrix" in refusal("0,3,5\n3,0,4\n5,4,0\n", problem="tsp")
    assert Read("0,3,5\n3,0,4\n5,4,0\n", problem="tsp", format="matrix").optimum() == 12
    square = "0 1 2 3\n1 0 4 5\n2 4 0 6\n3 5 6 0\n"
    assert Read(square, problem="tsp").labels == [0, 1, 2, 3]
    assert Read(f"a b c d\n{square}", problem="tsp").labels == ["a", "b", "c", "d"]
    assert Read(square, problem="tsp", header="true").labels == [1, 2, 3]


def test_latitude_and_longitude_are_great_circle_kilometres():
    read = Read("Longitude,Place,Latitude\n0,pole,90\n0,gulf,0\n90,ocean,0\n", problem="tsp", start="gulf")
    assert (read.input.costs, read.instance.start) == ("haversine", 1)
    assert read.optimum() == pytest.approx(1.5 * 3.141592653589793 * 6371.0088)
    assert "swapped" in refusal("lat,lon\n139.7,35.7\n", problem="tsp")
    assert "line 4: the matrix has no column" in refusal(",a,b,c\na,0,3,5\nb,3,0,4\nd,5,4,0\n", problem="tsp")
    assert "3 columns but 2 rows" in refusal(",a,b,c\na,0,3,5\nb,3,0,4\n", problem="tsp")


def test_an_opendocument_spreadsheet_is_read():
    read = Read(ods([["source", "target", "weight"], ["a", "b", 2.5]]), problem="max_cut")
    assert (read.input.format, read.edges) == ("ods", {("a", "b"): 2.5})


def test_a_workbook_is_read_like_its_text():
    rows = [["Links"], [], ["Source", "Target", "Weight"], ["007", 8.0, 1.125], [None], [8, "N", 2]]
    assert Read(workbook(rows), problem="max_cut").edges == {("007", "8"): 1.125, ("8", "N"): 2}
    assert "only the sheet 'sheet 2'" in Read(workbook([["notes"]], rows), problem="max_cut").warnings
    assert "sheet=" in refusal(workbook(rows, rows), problem="max_cut")
    assert Read(workbook(rows, rows), problem="max_cut", sheet="sheet 2").input.columns["sheet"] == "Sheet 2"
    assert "line 7: 'x'" in refusal(workbook([*rows, [1, 2, "x"]]), problem="max_cut")
    assert Read(workbook([[None, "a", "b"], ["a", None, 2], ["b", 5, None]]), problem="tsp").optimum() == 7


def test_an_xls_workbook_is_read():
    read = Read(XLS, problem="max_cut")
    assert (read.input.format, read.edges) == ("xls", {("007", "Köln"): 2.5, ("8", "Köln"): 1})
