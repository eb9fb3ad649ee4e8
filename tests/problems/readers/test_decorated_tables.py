"""What spreadsheets, printing and joining files add to a table changes nothing in the instance."""

import numpy as np
import pytest

from support.reading import Read, refusal

EDGES = {("a", "b"): 2, ("b", "c"): 3}


@pytest.mark.parametrize(
    "text",
    [
        "source,target,weight\na,b,2\nb,c,3\nTotal,,5\n",
        "weight,source,target,km\n2,a,b,0.5\n3,b,c,0.25\n5,Total,,0.75\n",
        "# from to remark weight\na b old 2\nb c new 3\n",
        "source,target,weight\na,b,2\nsource,target,weight\nb,c,3\n",
        "| source | target | weight |\n|:--- | --- | ---: |\n| a | b | 2 |\n| b | c | 3 |\n",
        "('a', 'b', 2)\n('b', 'c', 3)\n",
        ",a,b,c,Total\na,0,2,0,2\nb,2,0,3,5\nc,0,3,0,3\n",
        ",a,b,c,All\na,0,2,0,2\nb,2,0,3,5\nc,0,3,0,3\nAll,2,5,3,10\n",
    ],
)
def test_edges_are_the_same(text):
    assert Read(text, problem="max_cut").edges == EDGES


def test_a_row_named_total_is_left_out_only_if_it_holds_the_sums():
    places = "name;x;y\nA;0;0\nB;3,5;0\nC;3;4\n"
    summed, station = (Read(places + last, problem="tsp") for last in ("Total;6,5;4\n", "Total;6,5;9\n"))
    assert (summed.labels, station.labels) == (["A", "B", "C"], ["A", "B", "C", "Total"])
    assert "'total' holds the sums" in summed.warnings


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("(0, 0),\n(3, 0.5),\n(3, 4)\n", "x,y\n0,0\n3,0.5\n3,4\n"),
        (
            "name;lat;lon\nA;50°6'36\"N;8.5 W\nB;12,25° S;130°30'E\nC;-3°;7\n",
            "name,lat,lon\nA,50.11,-8.5\nB,-12.25,130.5\nC,-3,7\n",
        ),
    ],
)
def test_places_are_the_same(text, clean):
    legs = np.array([[0, 1], [1, 2], [2, 0]], np.int32)
    np.testing.assert_allclose(*(Read(one, problem="tsp").instance.costs(legs) for one in (text, clean)))


def test_timestamps_as_weights_get_a_warning():
    assert "timestamps" in Read("1 2 1082040961\n2 3 1082155839\n2 4 1082155899\n", problem="max_cut").warnings


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("name,lat,lon\nA,8.5W,50N\nB,9W,51N\n", "line 2: '8.5w' is not a number"),
        (",A,B,C\nA,0,1 km,2 km\nB,1 km,0,3 km\nC,2 km,3 km,0\n", "line 2: '1 km' is not a number"),
        (",A,B,C\nA,0:00,0:10,0:20\nB,0:10,0:00,0:30\nC,0:20,0:30,0:00\n", "line 2: '0:10' is not a number"),
        ("3\n0 1 2\n1 0 3\n2 3 0\n", "format=matrix"),
    ],
)
def test_the_cause_is_named(text, named):
    assert named in refusal(text, problem="tsp").lower()
