import gzip
import io

import pandas as pd
import pytest

from greedyq.prediction.tables import read_rows
from greedyq.problems.errors import InputError

ROLES = {"user": ("user", "user id"), "score": ("score",)}
FRAME = pd.DataFrame({"user": ["007", "Zoë, B"], "score": [1.5, 2.0]})


def workbook():
    file = io.BytesIO()
    FRAME.to_excel(file, index=False)
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        FRAME,
        FRAME.set_index("user"),
        FRAME.astype({"user": "category", "score": "Float32"}),
        FRAME.to_dict("records"),
        FRAME.to_dict("list"),
        FRAME.to_csv().encode(),
        FRAME.to_json(orient="records").encode(),
        gzip.compress(FRAME.to_csv(sep="\t", index=False).encode("utf-16")),
        "My users\r\n\r\nSCORE; User_ID \r\n1,5;007\r\n;\r\n2;Zoë, B\r\n".encode("cp1252"),
        '# a comment\nuser score\n007   1.5\n"Zoë, B" 2\n'.encode(),
        workbook(),
    ],
    ids=lambda data: type(data).__name__,
)
def test_every_spelling_of_a_table_reads_alike(data):
    rows = read_rows(data, ROLES)
    assert rows.labels("user").tolist() == ["007", "Zoë, B"]
    assert rows.numbers("score").tolist() == [1.5, 2.0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"user,points\na,1\n", "no column named 'score'; its columns are 'user', 'points'"),
        (b"user,score\n", "no rows"),
        (b"user,score\na,1\n\nb,x\n", "line 4: 'x' is not a number"),
        (b"user,score\na,1\nb,2,3\n", "line 3: 3 fields"),
        (b"user,Score,SCORE\na,1,2\n", "both 'Score' and 'SCORE'"),
        ([{"user": "a", "score": 1}, {"user": "b"}], "row 2: a number is missing"),
        ({"user": ["a"], "score": [1, 2]}, "differ in length"),
        (7, "not a table"),
        ("no-such-file.csv", "not a readable file"),
    ],
)
def test_a_bad_table_names_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        read_rows(data, ROLES).numbers("score")


def test_a_row_that_starts_like_a_comment_is_kept():
    rows = read_rows(b"user,score\n# 1 fan,1\n# a comment\nb,2\n", ROLES, warn=list)
    assert rows.labels("user").tolist() == ["# 1 fan", "b"]


@pytest.mark.parametrize("header", ["user", "User ID", "My users\n\nuser"])
def test_the_cells_of_a_single_column_stay_whole(header):
    rows = read_rows(f"{header}\nAnn Lee\nDoe, J.\n".encode(), ROLES, optional=["score"])
    assert rows.texts("user") == ["Ann Lee", "Doe, J."]
