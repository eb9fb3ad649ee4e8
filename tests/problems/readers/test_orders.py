"""Tables of orders, and the benchmark files of vehicle routing."""

import json

import numpy as np
import pytest

import greedyq
from greedyq.service.cli import outputs
from support.reading import Read, refusal

ON_A_MAP = {"problem": "vrp", "speed": "40"}
VRPLIB = """NAME : tiny
TYPE : CVRPTW
DIMENSION : 3
VEHICLES : 2
CAPACITY : 9
SERVICE_TIME : 2
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 0 0
2 3 4
3 0 8
DEMAND_SECTION
1 0
2 5
3 6
TIME_WINDOW_SECTION
1 0 99
2 0 10
3 20 30
DEPOT_SECTION
1
-1
EOF
"""
SOLOMON = """TINY

VEHICLE
NUMBER     CAPACITY
  2         9

CUSTOMER
CUST NO.  XCOORD.   YCOORD.    DEMAND   READY TIME  DUE DATE   SERVICE   TIME

    0      0         0          0          0         99          0
    1      3         4          5          0         10          2
    2      0         8          6         20         30          2
"""


@pytest.mark.parametrize("text", [VRPLIB, SOLOMON, SOLOMON.replace("\n", "\r\n")])
def test_a_benchmark_file_is_read_whole_and_its_solution_is_numbered_as_in_cvrplib(text, tmp_path):
    fleet = Read(text, problem="vrp").instance
    assert (fleet.counts.tolist(), fleet.capacities.tolist(), fleet.shifts.tolist()) == ([2], [[9]], [[0, 99]])
    assert (fleet.service_times.tolist(), fleet.windows[2].tolist()) == ([0, 2, 2], [20, 30])
    outputs.write(greedyq.solve(text.encode(), "vrp", solvers=["savings"]), tmp_path / "tiny.sol", None)
    assert (tmp_path / "tiny.sol").read_text() == "Route #1: 2\nRoute #2: 1\nCost 26\n"
    assert "set problem=vrp" in refusal(text, problem="tsp")


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y,demand,earliest,latest,service_time\nA,1,1,2.5,09:30,14:00,15\nDepot,0,0,,,,",
        "Name;X;Y;Weight (kg);Opens;Closes;Service (h)\nA;1;1;2,5;9:30 AM;2 pm;0,25\nDepot;0;0;0;;;",
        "name\tx\ty\tqty\tTime window\tDwell\nA\t1\t1\t2.5\t09:30 - 14:00\t0:15\nDepot\t0\t0\t\t\t",
        "name,x,y,load,start,end,duration,due date\nA,1,1,2.5,2030-05-01 09:30:00,2030-05-01T14:00,15,2030-05-01\n"
        "Depot,0,0,0,,,0,",
    ],
)
def test_each_spelling_of_a_table_gives_the_same_orders(text):
    fleet = Read(text, problem="vrp", capacity="10").instance
    assert (fleet.depots.tolist(), fleet.clock, fleet.demands.tolist()) == ([1], True, [[2.5], [0]])
    assert (fleet.windows.tolist(), fleet.service_times.tolist()) == ([[570, 840], [0, np.inf]], [15, 0])


def test_several_kinds_of_load_need_as_many_capacities_or_a_choice():
    text = "x,y,weight,volume\n0,0,0,0\n1,1,900,2"
    assert Read(text, problem="vrp", capacity="1200,8").instance.capacities.tolist() == [[1200, 8]]
    assert Read(text, problem="vrp", capacity="8", demand="volume").instance.demands.tolist() == [[0], [2]]
    assert "one number" in refusal(text, problem="vrp", capacity="1,200", demand="weight")
    assert "('weight', 'volume')" in refusal(text, problem="vrp", capacity="8")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,1,1,12:00,09:00", "line 3: the window ends at 09:00, before it starts at 12:00"),
        ("1,1,1,9,12:00", "line 3: '9' is not a time"),
        ("1,1,1,09:75,12:00", "line 3: '09:75' is not a time"),
        ("1,1,-1,,", "line 3, 'demand': -1 is negative"),
        ("1,1,lots,,", "line 3"),
    ],
)
def test_a_senseless_row_is_named(row, cause):
    assert cause in refusal(f"x,y,demand,earliest,latest\n0,0,0,08:00,17:00\n{row}", problem="vrp")


@pytest.mark.parametrize(("latest", "time_per_km"), [("17:00", 2), ("17", 1 / 30), ("1020", 2)])
def test_a_speed_in_km_an_hour_follows_the_unit_of_the_windows(latest, time_per_km):
    read = Read(f"lat,lon,latest\n50,8,{latest}\n51,8,{latest}", problem="vrp", speed="30")
    assert read.instance.time_per_cost == pytest.approx(time_per_km)
    assert ("were read as" in read.warnings) == (":" not in latest)


def test_a_routing_services_seconds_are_the_travel_times():
    reply = {"code": "Ok", "distances": [[0, 900], [800, 0]], "durations": [[0, 120], [60, 0]]}
    text = json.dumps(reply | {"windows": [["08:00", "17:00"], None]})
    assert Read(text, problem="vrp", weight="distance").instance.durations.tolist() == [[0, 2], [1, 0]]
    assert Read(text, problem="vrp", weight="duration").instance.time_per_cost == 1 / 60


def test_a_tour_points_to_the_fleet():
    assert "set problem=vrp" in Read("x,y,demand\n0,0,0\n1,1,4", problem="tsp").warnings


def orders(heading, cells, **options):
    """A depot and one stop, with these further columns."""
    return Read(f"Name,Lat,Lon,{heading}\nDepot,50,8,{',' * heading.count(',')}\nA,51,8,{cells}", **ON_A_MAP | options)


@pytest.mark.parametrize(
    ("heading", "cells", "hours"),
    [
        ("Window", "1:00-3:00 PM", [13, 15]),
        ("Window", "11-1pm", [11, 13]),
        ("Window", "9.30am - noon", [9.5, 12]),
        ("Window", "9h30-12h", [9.5, 12]),
        ("Window", "18:00-00:00", [18, 24]),
        ("Window", "before 12:00", [0, 12]),
        ("Window", "after 2pm", [14, np.inf]),
        ("Opening hours", "9:00-12:00", [9, 12]),
        ("Service window", "9:00-12:00", [9, 12]),
        ("Service start,Service end", "9:00,12:00", [9, 12]),
        ("Earliest service,Shop closes", "9:00,12:00", [9, 12]),
        ("Not before,No later than", "9:00,12:00", [9, 12]),
        ("From,To", '22:00,"1 day, 1:00:00"', [22, 25]),
        ("From,To", "5/1/2030 9:00,5/1/2030 12:00", [9, 12]),
        ("From,To", "2030-05-01T22:00:00-05:00,2030-05-02T01:00:00-05:00", [22, 25]),
        ("Weight,From,To", "5,2030-05-01 09:00:00,2030-05-01 12:00:00", [9, 12]),
        ("Weight,From,To", "5,540,720", [9, 12]),
    ],
)
def test_a_window_is_read_as_people_type_it(heading, cells, hours):
    fleet = orders(heading, cells).instance
    assert (fleet.windows[1] / 60).tolist() == hours
    assert not fleet.service_times.any()


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Service", "30 min"),
        ("Service", "0.5h"),
        ("Service", "0 days 00:30:00"),
        ("Service secs", "1800"),
        ("Service (hour)", "0.5"),
        ("Driver's service time", "30"),
    ],
)
def test_a_service_time_keeps_its_unit(heading, cell):
    assert orders(f"Due,{heading}", f"12:00,{cell}").instance.service_times[1] == 30


def test_minutes_of_service_stay_minutes_beside_windows_in_hours():
    assert orders("From,To,Service (min)", "9,12,30").instance.service_times[1] == 0.5


@pytest.mark.parametrize(
    "heading", ["Amount due", "Late fee", "Open orders", "Service charge", "Unit weight", "Load ID"]
)
def test_a_number_about_something_else_is_no_limit(heading):
    read = orders(f"Parcels,{heading}", "3,5", capacity="9")
    assert not read.instance.timed
    assert not read.instance.windows[:, 0].any()
    assert not read.instance.service_times.any()
    assert f"{heading.lower()!r} was not used" in read.warnings


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("From,To\n50,8,9.30,12.00", "9.3 could be a number or 09:30"),
        ("From,To\n50,8,0930,1200", "930 could be a number or 09:30"),
        ("From,To\n50,8,5/1/2030 9:00,5/2/2030 9:00", "line 2: the dates differ"),
        ("From,To\n50,8,2030-05-01T09:00Z,2030-05-01T12:00+02:00", "another time zone"),
        ("Service time\n50,8,10:00", "would have every stop take hours"),
        ("Weight,Pallets\n50,8,1,2\n51,8,1,tbc", "line 3"),
    ],
)
def test_a_column_in_doubt_is_refused(rows, cause):
    assert cause in refusal(f"Lat,Lon,{rows}", **ON_A_MAP)


@pytest.mark.parametrize(("options", "warns"), [({}, True), ({"depot": "A"}, False)])
def test_a_likelier_depot_than_the_first_row_is_named(options, warns):
    read = Read("name,x,y\nA,1,1\nMain depot,0,0", problem="vrp", **options)
    assert ("if it is 'main depot', set `depot`" in read.warnings) == warns


@pytest.mark.parametrize(("given", "minutes"), [("8h", 480), ("8:00", 480), ("90 min", 90), (8, 8)])
def test_a_longest_duration_may_have_a_unit(given, minutes):
    read = orders("Due", "12:00", vehicles=json.dumps([{"max_duration": given}]))
    assert read.instance.max_durations.tolist() == [minutes]
    assert ("for hours, write 8 h" in read.warnings) == (minutes == 8)


def test_a_load_may_be_typed_with_its_unit():
    text = "name,x,y,weight\nhub,0,0,\na,1,0,12 kg\nb,0,1,{}\n"
    assert Read(text.format("2.5kg"), problem="vrp", capacity="20").instance.demands.ravel().tolist() == [0, 12, 2.5]
    assert "several units" in refusal(text.format("1 t"), problem="vrp", capacity="20")


@pytest.mark.parametrize("mark", ["Cancelled", "pickup"])
def test_a_row_that_is_no_delivery_is_refused(mark):
    text = "name,x,y,status\nhub,0,0,\na,1,0,delivery\nb,0,1,{}\n"
    assert mark.lower() in refusal(text.format(mark), problem="vrp").lower()
    assert len(Read(text.format("new"), problem="vrp").labels) == 3
