"""Large text is parsed in parts, which must give what one parse gives."""

import pytest

from greedyq.problems.errors import InputError
from greedyq.problems.limits import Limits
from greedyq.problems.readers import delimited

ROWS = [f"{row},{row + 1}" for row in range(40)]


def table(rows):
    try:
        frame = delimited.TextTable("\n".join(rows).encode(), 1, ",", 2, Limits()).frame
    except InputError as error:
        return str(error)
    return list(frame.dtypes), frame.astype(object).to_numpy().tolist()


@pytest.mark.parametrize(
    "odd_row", ["7,8", "", "\n" * 200, "7", "7,8,9", "7,0.5", "7,x", f"7,{2**63 + 1}", f"7,{2**70}", '"a\nb",8']
)
def test_an_odd_row_is_read_alike_wherever_a_part_begins(monkeypatch, odd_row):
    inputs = [[*ROWS[:at], odd_row, *ROWS[at:]] for at in range(len(ROWS) + 1)]
    whole = list(map(table, inputs))
    monkeypatch.setattr(delimited, "_MIN_PART_BYTES", 10)
    monkeypatch.setattr(delimited.os, "cpu_count", lambda: 4)
    assert list(map(table, inputs)) == whole
