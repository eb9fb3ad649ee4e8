"""How a file is shown before it is solved."""

import io

import openpyxl
import pytest

from greedyq.problems.errors import InputError
from greedyq.problems.limits import Limits
from greedyq.service.jobs.inputs import File, FileRequest
from greedyq.service.jobs.preview import preview

STOPS = "Stop Name,Lat,Lon,Note\nB&Q Depot,51.5,-0.1,early\nMill,51.6,-0.2,\nPort,51.4,0.1,late\n"


def shown(data, **options):
    return preview(FileRequest([File("", data.encode() if isinstance(data, str) else data)], options), Limits())


def roles(found):
    return [column.role for column in found.table.columns]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (STOPS, "tsp"),
        (STOPS.replace("51.6", "north"), "tsp"),
        ("ana 0 0\nben 3 4\ncho 5 1\n", "tsp"),
        ("from,to,distance_km\na,b,2\nb,c,3\n", "tsp"),
        (",depot,mill,port\ndepot,0,4,7\nmill,5,0,2\nport,7,3,0\n", "tsp"),
        ("TYPE: TSP\nDIMENSION: 2\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 3 0\n", "tsp"),
        ('{"points": [[0, 0], [1, 2]]}', "tsp"),
        ("from,to\na,b\nb,c\n", "vertex_cover"),
        ("1 5\n5 3\n3 4\n", "vertex_cover"),
        ("p edge 3 2\ne 1 2\ne 2 3\n", "vertex_cover"),
        ("from,to,weight\na,b,2\nb,c,3\n", "max_cut"),
        ("3 2\n1 2 1\n2 3 -1\n", "max_cut"),
        ("set,cost,elements\nnorth,7,a;b\neast,2,b;c\n", "set_cover"),
        ('{"sets": {"a": [1, 2]}}', "set_cover"),
        ("2 3\n4 2 5\n2 1 3\n2 2 3\n", "set_cover"),
        ("set,a,b\nx,1,0\ny,0,1\n", "set_cover"),
        ("from,to,probability\na,b,0.2\nb,c,0.1\n", "influence"),
        (b"\x89PNG\r\n", None),
    ],
)
def test_the_problem_that_fits_is_suggested(text, problem):
    assert shown(text).suggested == problem


@pytest.mark.parametrize("header", ["Student,Exam", "Course Name,Student ID"])
def test_a_table_of_enrolments_is_read_for_a_colouring(header):
    found = shown(f"{header}\nAnn,Art\nAnn,Law\nBo,Art\n")
    assert (found.suggested, found.reason, found.contents.kind) == ("coloring", None, "sets")


def test_a_table_shows_its_first_rows_and_roles():
    found = shown(STOPS + "".join(f"stop {at},51,0.{at},\n" for at in range(1, 9)))
    assert roles(found) == ["label", "latitude", "longitude", None]
    assert (found.table.rows[0], len(found.table.rows)) == (["B&Q Depot", "51.5", "-0.1", "early"], 5)
    assert (found.table.row_count, found.contents.kind, found.contents.labels[1]) == (11, "points", "Mill")


def test_a_refused_table_is_still_shown_and_roles_settle_it():
    text = "Kunde,Menge,Hoch,Quer\nA,1,52.5,13.4\nB,2,48.1,11.6\n"
    refused = shown(text, problem="tsp")
    assert (refused.contents, roles(refused), "Kunde" in refused.reason) == (None, [None] * 4, True)
    settled = shown(text, problem="tsp", latitude="Hoch", longitude="4")
    assert (settled.reason, roles(settled)) == (None, ["label", None, "latitude", "longitude"])


@pytest.mark.parametrize("text", [STOPS, '{"points": [[0, 0], [1, 2]]}'])
def test_the_wrong_problem_gets_the_reason_and_a_suggestion(text):
    found = shown(text, problem="vertex_cover")
    assert (found.problem, found.suggested, found.contents) == ("vertex_cover", "tsp", None)
    assert "gives points" in found.reason


def test_a_workbook_lists_its_sheets_and_shows_the_one_that_was_read():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Written by", "the", "night", "shift"])
    book.active.append(["on", "a", "rainy", "Monday"])
    stops = book.create_sheet("Stops")
    for line in STOPS.splitlines():
        stops.append(line.split(","))
    book.save(saved)
    found = shown(saved.getvalue(), problem="tsp")
    assert (found.sheets, found.table.columns[0].name) == (["Sheet", "Stops"], "Stop Name")


def test_a_lone_surrogate_does_not_break_the_response():
    assert "a?" in shown('[{"from": "a\\ud800", "to": "b"}]').model_dump_json()


@pytest.mark.parametrize("options", [{"problem": "magic"}, {"time_limit": "1"}])
def test_a_wrong_option_is_an_error(options):
    with pytest.raises(InputError, match=next(iter(options))):
        shown(STOPS, **options)
