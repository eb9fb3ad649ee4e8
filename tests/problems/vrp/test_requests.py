"""A fleet from its request to its response and its files."""

import csv
import io
import json

import pandas as pd
import polars as pl
import pytest

import greedyq
from greedyq.service.cli import initial, outputs
from support.fleets import ORDERS
from support.reading import refusal

pytestmark = pytest.mark.filterwarnings("ignore::greedyq.InputWarning")

LINE = {"nodes": [*"DABC"], "points": [[0, 0], [1, 0], [2, 0], [3, 0]], "demands": [0, 1, 1, 1]}


def solve(graph, **options):
    return greedyq.solve(graph, "vrp", solvers=["learned_search", "savings"], time_limit=60, **options)


@pytest.fixture(scope="module")
def day():
    return solve(ORDERS.encode(), capacity=8, vehicles=2, speed=30, draw=True)


def test_a_spreadsheet_gives_times_of_day_and_reasons(day):
    assert day.summary.startswith("2 stops are not served. The best answer is")
    assert [(left.stop, left.cause) for left in day.best.unserved] == [("Foundry", "too_heavy"), ("Farm", "window")]
    visits = {visit.stop: (visit.arrival, visit.departure) for route in day.best.routes for visit in route.stops}
    assert visits["School"] == ("13:00", "13:15")
    assert day.input.example == "Bakery needs 4, is served from 08:00 to 09:00 and takes 10 minutes"
    assert "Not served: Foundry (too heavy" in str(day)


def test_the_files_have_every_stop(day, tmp_path):
    outputs.write(day, tmp_path / "plan.csv", tmp_path / "plan.png")
    rows = {row["node"]: row for row in csv.DictReader(io.StringIO((tmp_path / "plan.csv").read_text()))}
    assert rows.keys() == {"Bakery", "'=Clinic", "School", "Foundry", "Farm"}
    assert [rows["School"][name] for name in ("arrival", "Phone", "unserved")] == ["13:00", "0123", ""]
    assert (rows["Farm"]["unserved"], rows["Farm"]["Lat"]) == ("its window cannot be reached", "52.9")

    outputs.write(day, tmp_path / "plan.geojson", None)
    features = json.loads((tmp_path / "plan.geojson").read_text())["features"]
    points = {one["properties"].get("stop"): one["geometry"]["coordinates"] for one in features}
    assert (points["School"], points["Farm"], points[None][0]) == ([-1.54, 52.29], [-1.5, 52.9], [-1.53, 52.36])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"capacity": 2, "vehicles": 1}, "no_vehicle"),
        ({"vehicles": [{"count": 3, "max_duration": 5}]}, "shift"),
        ({"vehicles": [{"count": 3, "latest": 5}]}, "shift"),
    ],
)
def test_the_farthest_stop_is_left_out(options, cause):
    job = solve(LINE, **options)
    assert (job.objective, job.optimal, job.best.shortfall) == (4, True, 1)
    assert [(left.stop, left.cause) for left in job.best.unserved] == [("C", cause)]


@pytest.mark.parametrize(
    "vehicles",
    [
        [{"name": "Van", "end": None, "fixed_cost": 0.5}, {"name": "Truck", "fixed_cost": 9}],
        "Name;End;Fixed cost\r\nVan;open;0,5\r\nTruck;;9\r\n",
        pd.DataFrame({"name": ["Van", "Truck"], "end": ["C", "D"], "fixed_cost": [0.5, 9], "count": [1, None]}),
        pd.DataFrame({"Name": ["Van", "Truck"], "End": ["open", None], "Fixed cost": [0.5, 0]}, dtype=object),
        pl.DataFrame({"name": ["Van", "Truck"], "end": ["open", None], "fixed_cost": [0.5, None]}),
    ],
)
def test_vehicles_come_as_a_list_or_a_table(vehicles):
    job = solve(LINE, vehicles=vehicles)
    assert (job.objective, job.best.routes[0].vehicle) == (3.5, "Van")


def test_vehicles_may_be_a_path(tmp_path):
    (tmp_path / "vans.csv").write_text("name,end\nVan,open\n")
    assert solve(LINE, vehicles=tmp_path / "vans.csv").objective == 3


def test_decimal_loads_and_times_that_just_fit_do_fit():
    graph = {"points": [[0, 0], [0.1, 0], [0.3, 0]], "demands": [0, 0.1, 0.2], "windows": [None, None, [0, 0.3]]}
    assert solve(graph, capacity=0.3, vehicles=1).solution in ([[1, 2]], [[2, 1]])


def test_on_roads_each_route_has_its_walk():
    roads = {
        "nodes": [*"DAB"],
        "demands": [0, 1, 1],
        "edges": [["D", "x", 1], ["x", "A", 1], ["x", "B", 2], ["B", "y", 9]],
    }
    job = solve(roads, visit=["A", "B"], capacity=1)
    assert job.objective == 10
    assert sorted("".join(route.walk) for route in job.best.routes) == ["DxAxD", "DxBxD"]


def test_an_initial_solution_is_mended_and_completed():
    job = solve(LINE, capacity=2, initial_solution=[["D", "A", "B", "C", "D"]])
    assert (job.objective, job.best.unserved) == (8, [])
    assert job.warnings == ["Stops of initial_solution that break a limit (1) are planned afresh."]


def test_an_initial_solution_may_have_stops_that_are_gone():
    job = solve(LINE, capacity=2, initial_solution=[["A", "Z"], ["Y"], ["C", "B"]])
    assert job.objective == 8
    assert job.warnings == ["Stops of initial_solution that the input lacks (2, such as 'Z') were passed over."]


@pytest.mark.parametrize("name", ["plan.csv", "plan.txt"])
def test_the_command_starts_from_a_file_that_it_wrote(day, tmp_path, name):
    outputs.write(day, tmp_path / name, None)
    assert initial.listing(f"@{tmp_path / name}", "vrp") == day.solution


def test_alternatives_are_distinct_and_serve_as_many():
    found = solve(LINE, capacity=2, keep=4).alternatives
    assert len({str(sorted(one.solution)) for one in found}) == 4
    assert all(one.unserved == [] for one in found)


def test_stop_at_is_not_met_by_leaving_stops_out():
    job = solve(LINE, capacity=2, vehicles=1, stop_at=100)
    assert "stop_at" not in job.summary


@pytest.mark.parametrize(
    ("graph", "options", "cause"),
    [
        ({"windows": [None, [5, 2], None, None]}, {}, "graph.windows[1], for 'A': the window ends at 2, before"),
        ({"windows": [None, ["09:00", 600], None, None]}, {}, "graph.windows[1], for 'A': '600' is not a time"),
        ({"demands": [0, 1, -1, 1]}, {}, "graph.demands[2], for 'B': -1 is negative"),
        ({"demands": [0, 1]}, {}, "it has 2 entries, but there are 4 in graph.nodes"),
        ({"demands": [0, [1, 1], [1], [1, 1]]}, {}, "graph.demands[2]"),
        ({"demands": None}, {"capacity": 3}, "the input gives no demands"),
        ({"durations": [[0, 1], [1, 0]]}, {}, "graph.durations"),
        ({"metric": "haversine", "windows": [[0, 9]] * 4}, {}, "speed: "),
        ({}, {"capacity": [3, 4]}, "capacity: there is one kind of load"),
        ({}, {"capacity": {"kg": 3}}, "in the order of the columns"),
        ({}, {"capacity": -1}, "capacity"),
        ({}, {"depot": "X"}, "depot: 'X' is not a node"),
        ({}, {"vehicles": 0}, "vehicles"),
        ({}, {"vehicles": "many"}, "vehicles"),
        ({}, {"vehicles": [{}, {"colour": "red"}]}, "vehicle 2, 'colour': unknown field"),
        ({}, {"vehicles": [{}, {"earliest": "9:00", "latest": "8:00"}]}, "vehicle 2: its shift ends at 8:00"),
        ({}, {"vehicles": [{"latest": "soon"}]}, "vehicle 1, 'latest': 'soon'"),
        ({"windows": [["8:00", "17:00"]] * 4}, {"vehicles": [{"latest": 17}]}, "17.0 is not a time like 09:30"),
        ({}, {"initial_solution": [["A"], ["A"]]}, "repeats 'A'"),
        ({}, {"initial_solution": [["Y", "Z"]]}, "'Y' is not a node"),
        ({}, {"problem": "tsp"}, "they are for vrp"),
    ],
)
def test_a_senseless_request_is_refused_with_its_cause(graph, options, cause):
    assert cause in refusal({"problem": "vrp", "graph": LINE | graph, **options})
