import json

import numpy as np
import pytest

from support.reading import Read, refusal
from support.samples import tsplib


@pytest.mark.parametrize(
    ("kind", "cities", "length"),
    [
        ("EUC_2D", "1 0 0\n2 2.5 0\n3 0 4.0e0", 3 + 5 + 4),
        ("CEIL_2D", "1 0 0\n2 1.1 0\n3 0 2", 2 + 3 + 2),
        ("ATT", "1 0 0\n2 30 0\n3 0 40", 10 + 16 + 13),
        ("MAN_2D", "3 0 4\n1 0 0\n2 3 0", 3 + 7 + 4),
        ("MAX_2D", "1 0 0\n2 3 0\n3 0 4", 3 + 4 + 4),
        ("EUC_3D", "1 0 0 0\n2 1 2 2\n3 0 0 2", 3 + 2 + 2),
        ("MAN_3D", "1 0 0 0\n2 1 2 2\n3 0 0 2", 5 + 3 + 2),
        ("MAX_3D", "1 0 0 0\n2 1 2 5\n3 0 0 2", 5 + 3 + 2),
        ("XRAY1", "1 1 0 0\n2 359 0 0\n3 1 3 0", 200 + 300 + 300),
        ("XRAY2", "1 1 0 0\n2 359 0 0\n3 1 3 0", 160 + 200 + 200),
        # On the equator a degree is 111.3 km, 0.30 is half a degree, and TSPLIB rounds up.
        ("GEO", "1 0 0\n2 0 1.30\n3 0 -0.30", 167 + 223 + 56),
    ],
)
def test_tsplib_distance_types(kind, cities, length):
    read = Read(tsplib(kind, cities), problem="tsp")
    assert (read.labels, read.optimum()) == ([1, 2, 3], length)


@pytest.mark.parametrize(
    ("layout", "weights"),
    {
        "FULL_MATRIX": "9 1 2 3 1 9\n4 5 2 4 9 6 3\n5 6 9",
        "UPPER_ROW": "1 2 3 4 5 6",
        "LOWER_COL": "1 2 3 4 5 6",
        "LOWER_ROW": "1 2 4 3 5 6",
        "UPPER_COL": "1 2 4 3 5 6",
        "UPPER_DIAG_ROW": "0 1 2 3 0 4 5 0 6 0",
        "LOWER_DIAG_COL": "0 1 2 3 0 4 5 0 6 0",
        "LOWER_DIAG_ROW": "0 1 0 2 4 0 3 5 6 0",
        "UPPER_DIAG_COL": "0 1 0 2 4 0 3 5 6 0",
    }.items(),
)
def test_tsplib_matrix_layouts(layout, weights):
    text = tsplib("EXPLICIT", f"{weights}\nDISPLAY_DATA_SECTION\n1 0 0", 4, f"EDGE_WEIGHT_FORMAT: {layout}\n")
    expected = [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]
    assert Read(text, problem="tsp").instance.table.tolist() == expected
    assert Read(text.lower().replace("eof", ""), problem="tsp").instance.table.tolist() == expected


def test_asymmetric_matrices_keep_their_direction():
    costs = np.array([[0, 9, 1], [1, 0, 9], [9, 1, 0]])
    atsp = tsplib("EXPLICIT", "0 9 1 1 0 9 9 1 0", 3, "EDGE_WEIGHT_FORMAT: FULL_MATRIX\n").replace(": TSP", ": ATSP")
    dense = "%%MatrixMarket matrix array real general\n3 3\n" + "\n".join(map(str, costs.T.ravel()))
    for text in (atsp, dense, json.dumps({"matrix": costs.tolist()})):
        assert Read(text, problem="tsp").instance.table.tolist() == costs.tolist()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (tsplib("EUC_2D", "1 0 0\n2 1 1"), "DIMENSION is 3, but"),
        (tsplib("EUC_2D", "1 0 0\n2 1 1\n2 2 2"), "no city 3"),
        (tsplib("EUC_2D", "1 0 0\n2 1 x\n3 2 2"), "line 7: 'x'"),
        (tsplib("EUC_2D", "1 0 0\n2 1 1 1\n3 2 2"), "line 7: 4 fields"),
        (tsplib("EUC_2D", "1 0 0\n2 1 1\n3 2 2", extra="FIXED_EDGES_SECTION\n1 2\n-1\n"), "FIXED_EDGES_SECTION"),
        (tsplib("SPECIAL", "1 0 0"), "'SPECIAL' is not supported"),
        (tsplib("EUC_2D", "1 0 0").replace(": TSP", ": SOP"), "'SOP'"),
        (tsplib("EXPLICIT", "1 2", extra="EDGE_WEIGHT_FORMAT: UPPER_ROW\n"), "needs 3 weights"),
        (tsplib("EXPLICIT", "1\n2 inf", extra="EDGE_WEIGHT_FORMAT: UPPER_ROW\n"), "line 8: inf"),
        (tsplib("EXPLICIT", "1 2 3"), "no EDGE_WEIGHT_FORMAT"),
    ],
)
def test_bad_tsplib_files_name_their_fault(text, cause):
    assert cause in refusal(text, problem="tsp")
