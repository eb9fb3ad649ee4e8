import datetime

import numpy as np
import pandas as pd
import pytest

from greedyq.prediction.tables import read_rows
from greedyq.prediction.temporal.times import TimeFormat
from greedyq.problems.errors import InputError

MOMENTS = pd.to_datetime(["2024-03-04 09:30", "2024-03-25 17:05", "2024-12-01 00:00"])
SECONDS = [1709544600, 1711386300, 1733011200]
DAYS = [1709510400, 1711324800, 1733011200]


def read(cells, day_first=None):
    rows = read_rows({"time": cells}, {"time": ["time"]})
    return TimeFormat.of(rows, day_first).column(rows).tolist()


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%Y.%m.%d",
        "%Y%m%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%d. %m. %Y",
        "%d-%m-%Y",
        "%m/%d/%y",
        "%d.%m.%y",
        "%-m/%-d/%Y",
        "%d %b %Y",
        "%B %d, %Y",
        "%d-%b-%y",
        "%a, %d %b %Y",
    ],
)
def test_days_in_any_spelling(spelling):
    assert read(list(MOMENTS.strftime(spelling))) == DAYS


@pytest.mark.parametrize(
    "cells",
    [
        *(list(MOMENTS.strftime(one)) for one in ("%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M")),
        MOMENTS,
        MOMENTS.tz_localize("UTC").tz_convert("America/New_York"),  # its offset changes between these dates
        ["2024-03-04 10:30+01:00", "25/03/2024 17:05", "Dec 1 2024"],
    ],
)
def test_times_of_day_and_zones(cells):
    assert read(cells) == SECONDS


def test_numbers_stay_numbers():
    assert read([2014, 2015]) == [2014, 2015]
    assert read(["1,5", "2,25"]) == [1.5, 2.25]
    assert read([1_700_000_000_000_000_000, 3]) == [1.7e18, 3]


def test_the_order_of_day_and_month_is_never_guessed():
    with pytest.raises(InputError, match=r"row 2: '04/03/2024' may have the day or the month first"):
        read(["01/01/2024", "04/03/2024"])
    assert read(["04/03/2024"], day_first=True) == read(["03/04/2024"], day_first=False) == DAYS[:1]
    assert TimeFormat(True, day_first=True).one("04/03/2024") == DAYS[0]
    with pytest.raises(InputError, match=r"row 2: '03/25/2024' is not a date with the day first"):
        read(["25/03/2024", "03/25/2024"])


@pytest.mark.parametrize("cell", ["", "now", "12:30", "March 4", "2024-02-30", "1709544600", "2024", "soon in 2024"])
def test_a_bad_date_names_its_row(cell):
    with pytest.raises(InputError, match=r"row 2: .* is not a date"):
        read(["2024-03-04", cell])


@pytest.mark.parametrize(
    "at", ["4 March 2024", datetime.date(2024, 3, 4), pd.Timestamp("2024-03-04"), np.datetime64("2024-03-04"), 20240304]
)
def test_at_takes_any_date(at):
    assert TimeFormat(dates=True).one(at) == DAYS[0]


@pytest.mark.parametrize(("dates", "at"), [(True, 5), (True, pd.NaT), (False, "2024-03-04"), (False, float("nan"))])
def test_at_must_be_of_the_training_tables_kind(dates, at):
    with pytest.raises(InputError, match=r"^at: "):
        TimeFormat(dates).one(at)
