"""Limits on the size and nesting of an input."""

import gzip
import tracemalloc

import pytest

from greedyq.problems.limits import Limits
from greedyq.service.runtime.settings import RequestLimits
from support.reading import Read, refusal
from support.samples import files, tsplib, workbook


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


def test_brackets_in_labels_are_not_nesting():
    assert Read(request("max_cut", edges=[['\\"' + "[" * 99, "\\"]])).instance.edge_count == 1
