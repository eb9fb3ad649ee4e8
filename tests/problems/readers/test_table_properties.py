"""Seeded properties of tables: labels come back whole, and what carries no meaning changes nothing."""

import csv
import io

import numpy as np
import pytest

from support.reading import Read
from support.samples import workbook

PIECES = [
    "Alder",
    "mill",
    "Inc.",
    ", ",
    ",",
    " ",
    " (M8)",
    "(",
    ")",
    "[",
    "]",
    "# ",
    "#",
    "% ",
    "14",
    "007",
    "'",
    '"',
    "é",
]
SEEDS = range(40)


def awkward_labels(rng, count, pieces=PIECES):
    """Distinct labels. Each has a letter of its own, so that none is a number or a list of the others."""
    starts, ends = (["".join(rng.choice(pieces, rng.integers(4))) for _ in range(count)] for _ in range(2))
    return [f"{start}{chr(0x3B1 + at)}{end}".strip() for at, (start, end) in enumerate(zip(starts, ends, strict=True))]


def edges(rng):
    names = awkward_labels(rng, 6, [*PIECES, ";", "|"])
    rows = [[names[at], names[(at + step) % 6], int(rng.integers(1, 99))] for at in range(6) for step in (1, 2)]
    expected = {tuple(sorted(row[:2])): row[2] for row in rows}
    return "max_cut", ["source", "target", "weight"], rows, lambda read: read.edges, expected


def places(rng):
    rows = [[name, *rng.uniform(-80, 80, 2).round(4).tolist()] for name in awkward_labels(rng, 6, [*PIECES, ";", "|"])]

    def points(read):
        return dict(zip(read.labels, read.instance.table.tolist(), strict=True))

    return "tsp", ["name", "lat", "lon"], rows, points, {name: point for name, *point in rows}


def random_sets(rng):
    names = awkward_labels(rng, 12)
    return {
        name: (sorted(rng.choice(names[5:], 3, replace=False).tolist()), at + 1) for at, name in enumerate(names[:5])
    }


def pairs(rng):
    sets = random_sets(rng)
    rows = [[name, item, cost] for name, (items, cost) in sets.items() for item in items]
    return "set_cover", ["set", "element", "cost"], rows, lambda read: read.sets, sets


def lists(rng):
    sets = random_sets(rng)
    rows = [[name, "; ".join(items), cost] for name, (items, cost) in sets.items()]
    return "set_cover", ["set", "elements", "cost"], rows, lambda read: read.sets, sets


def unchanged(rng, rows):
    return rows


def with_irrelevant_column(rng, rows):
    cells = [awkward_labels(rng, len(rows)), ["1004;2004"] * len(rows), rng.integers(99, size=len(rows)).tolist()]
    column, at = ["remark", *cells[rng.integers(3)][1:]], rng.integers(4)
    return [[*row[:at], cell, *row[at:]] for row, cell in zip(rows, column, strict=True)]


def with_title(rng, rows):
    title = str(rng.choice(["Spring survey", "Offers, 2026", "North; south", "Stops | all"]))
    return [[title, *[""] * int(rng.choice([0, len(rows[0]) - 1]))], *[[]] * int(rng.integers(2)), *rows]


def with_empty_row(rng, rows):
    at = rng.integers(len(rows) + 1)
    return [*rows[:at], [""] * int(rng.choice([0, len(rows[-1])])), *rows[at:]]


def reordered(rng, rows):
    order = rng.permutation(len(rows[0]))
    return [[row[at] for at in order] for row in rows]


def all_at_once(rng, rows):
    return with_empty_row(rng, with_title(rng, reordered(rng, with_irrelevant_column(rng, rows))))


@pytest.mark.parametrize(
    "change", [unchanged, with_irrelevant_column, with_title, with_empty_row, reordered, all_at_once]
)
@pytest.mark.parametrize("table", [edges, places, pairs, lists])
def test_a_table_reads_back_the_same(table, change):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        problem, header, rows, describe, expected = table(rng)
        rows = change(rng, [header, *rows])
        csv.writer(text := io.StringIO(), delimiter=",;\t|"[seed % 4]).writerows(rows)
        print(text.getvalue())
        assert describe(Read(text.getvalue() if seed % 9 else workbook(rows), problem=problem)) == expected
