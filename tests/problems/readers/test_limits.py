"""Limits on the size and nesting of an input."""

import gzip
import io
import tracemalloc
import zipfile

import pytest

from greedyq.problems.errors import InputError
from greedyq.problems.limits import Limits
from greedyq.service.api.upload import Upload
from greedyq.service.runtime.settings import RequestLimits
from support.reading import Read, refusal
from support.samples import files, ods, tsplib, workbook


def request(problem, options=None, **graph):
    return {"problem": problem, "graph": graph, **(options or {})}


@pytest.mark.parametrize(
    "header",
    [
        "p edge 1000000000000 1\ne 1 2\n",
        "1000000000000 1\n1 2 1\n",
        "1000000000000 1\n2\n1\n\n3 4 5\n",
        "%%MatrixMarket matrix array real general\n1000000 1000000\n1\n",
        tsplib("EUC_2D", "1 0 0", 10**12),
        tsplib("EXPLICIT", "1", 10**6, "EDGE_WEIGHT_FORMAT: UPPER_ROW\n"),
    ],
)
def test_a_huge_declared_size_is_refused_without_allocating_it(header):
    tracemalloc.start()
    try:
        assert "over the limit" in refusal(header, problem="tsp")
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def edited_workbook(old, new, part="xl/worksheets/sheet2.xml", sheets=1):
    """A workbook of the edges 1-2 and 2-3, with a change to its XML."""
    changed = io.BytesIO()
    whole = workbook(*[[["source", "target"], [1, 2], [2, 3]]] * sheets)
    with zipfile.ZipFile(io.BytesIO(whole)) as before, zipfile.ZipFile(changed, "w") as after:
        assert old in before.read(part).decode()
        for name in before.namelist():
            after.writestr(name, before.read(name).decode().replace(old, new) if name == part else before.read(name))
    return changed.getvalue()


def with_rows(rows):
    return edited_workbook("</sheetData>", f"{rows}</sheetData>")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (with_rows('<row r="1000000000"><c><v>3</v></c><c><v>4</v></c></row>'), "row 1,000,000,000"),
        (with_rows('<row><c r="XFD5000"><v>1</v></c></row>'), "column 16,384"),
        (ods([[1, 2]], rows_each=5_000_000), "row 5,000,001"),
        ("*Vertices 10000000\n*Edges\n1 2\n", "10,000,000 nodes"),
        ("*Vertices 99999\n" * 2, "several networks"),
        (":~~??eHY???\n", "10,000,000 nodes"),
    ],
    ids=["far row", "far column", "repeated row", "pajek", "repeated pajek", "sparse6"],
)
def test_a_small_file_that_spans_a_huge_one_is_refused(data, cause):
    assert cause in refusal(data, problem="max_cut")


@pytest.mark.parametrize(
    ("rows", "edges"),
    [
        ('<row r="1048576"><c r="XFD1048576" s="0"/></row>', 2),
        ('<row><c r="XFD4" s="0"/></row>' * 5000, 2),
        ('<row r="1048576"><c><v>3</v></c><c><v>4</v></c></row>', 3),
        ('<row r="9"><c><v>3</v></c><c><v>4</v></c></row><row r="5"><c><v>4</v></c><c><v>5</v></c></row>', 4),
    ],
    ids=["far format", "wide format", "last row", "out of order"],
)
def test_a_workbook_is_read_by_the_values_that_it_holds(rows, edges):
    assert Read(with_rows(rows), problem="max_cut").instance.edge_count == edges


@pytest.mark.parametrize("name", files())
@pytest.mark.parametrize("limit", ["nodes", "edges"])
def test_the_limits_hold_in_every_format(name, limit):
    limits = RequestLimits(input=Limits(**{limit: 4}))
    assert f"--max-{limit}" in refusal(files()[name], limits, problem="max_cut")


@pytest.mark.parametrize("data", [gzip.compress(b"1 2\n" * 1000), workbook([[1, 2]])], ids=["gzip", "xlsx"])
def test_the_unpacked_size_is_limited(data):
    assert "--max-unpacked-bytes" in refusal(data, RequestLimits(input=Limits(unpacked_bytes=999)), problem="max_cut")


@pytest.mark.parametrize("text", ['{"edges": ' + "[" * 10**5, "<graphml>" + "<a>" * 10**5, "graph [" + " a [" * 10**5])
def test_nesting_is_limited(text):
    assert "--max-nesting" in refusal(text, problem="max_cut")


def peak_of_refusal(data, **query):
    tracemalloc.start()
    try:
        return refusal(data, **query), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("query", [{}, {"problem": "max_cut"}], ids=["request", "file"])
def test_a_small_gzip_of_a_huge_input_is_refused_without_holding_it(query):
    data = gzip.compress(b'{"problem": "max_cut", "graph": {"edges": [' + b"[1,2]," * 5_000_000)
    message, peak = peak_of_refusal(data, **query)
    assert "100 times its size" in message
    assert peak < 5_000_000


def test_gzip_within_gzip_does_not_multiply_the_limit():
    body = gzip.compress(gzip.compress(b"1 2\n" * 100_000, compresslevel=0))
    with pytest.raises(InputError, match="holds a gzip file"):
        Upload(body, "", [], gzipped=True).content(Limits())


@pytest.mark.parametrize(
    ("start", "part", "end"),
    [
        ('{"edges": [', "[],", "[]]}"),
        ("[", "{},", "{}]"),
        ("[", "[0],", "[0]]"),
        ("<graphml>", "<a/>", "</graphml>"),
        ("", "ab,", "c\n1,2"),
    ],
)
def test_millions_of_empty_parts_are_refused_before_they_are_parsed(start, part, end):
    data = (start + part * 3_000_000 + end).encode()
    message, peak = peak_of_refusal(data, problem="max_cut")
    assert "too little in them" in message or "columns, over the limit" in message
    assert peak < 5 * len(data)


def test_json_with_more_values_than_any_allowed_graph_is_refused_before_it_is_parsed():
    limits = RequestLimits(input=Limits(nodes=10, edges=10))
    assert "values, too many" in refusal('{"edges": [' + "0," * 10**6, limits, problem="max_cut")


def test_brackets_in_labels_are_not_nesting():
    assert Read(request("max_cut", edges=[['\\"' + "[" * 99, "\\"]])).instance.edge_count == 1
