"""What makes a kernel compile again. Each import of the modules stands for a new process after an edit."""

import importlib
import sys

import numba
import pytest

SOURCES = {
    "caller": """
import settings
from greedyq.problems.kernels.jit import kernel
from helpers import Pair, step

@kernel
def total(pair: Pair):
    return step(pair.first) + settings.OFFSET
""",
    "helpers": """
from typing import NamedTuple
from greedyq.problems.kernels.jit import inner, kernel
from intrinsics import combine
from settings import FACTOR, TABLE, Mode

class Pair(NamedTuple):
    first: int
    second: int

@kernel
def step(value):
    return combine(scale(value), 2) + TABLE[1] + Mode.ON

@inner
def scale(value):
    return FACTOR * value
""",
    "intrinsics": """
from numba.extending import intrinsic

@intrinsic
def combine(_, one, other):
    return one(one, one), lambda context, builder, signature, arguments: builder.mul(*arguments)
""",
    "settings": """
import enum, numpy
FACTOR = 3
OFFSET = 100
TABLE = numpy.array([0, 1000])
UNUSED = 5

class Mode(enum.IntEnum):
    ON = 10000
""",
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Replace some text in the modules. Returns the kernel's result, and whether the kernel came from the cache."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def run(old="", new=""):
        for name, text in SOURCES.items():
            (tmp_path / f"{name}.py").write_text(text.replace(old, new))
        importlib.invalidate_caches()
        try:
            caller = importlib.import_module("caller")
            return caller.total(caller.Pair(first=1, second=2)), bool(caller.total.stats.cache_hits)
        finally:
            for name in SOURCES:
                sys.modules.pop(name, None)

    assert run() == (11106, False)
    return run


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("FACTOR * value", "FACTOR + value", 11108),
        ("scale(value), 2", "scale(value), 4", 11112),
        ("builder.mul", "builder.add", 11105),
        ("FACTOR = 3", "FACTOR = 4", 11108),
        ("OFFSET = 100", "OFFSET = 200", 11206),
        ("[0, 1000]", "[0, 2000]", 12106),
        ("ON = 10000", "ON = 20000", 21106),
        ("first: int\n    second: int", "second: int\n    first: int", 11106),
    ],
)
def test_an_edit_in_another_file_reaches_the_kernel_and_leaves_no_stale_file(run, tmp_path, old, new, expected):
    before = len(list(tmp_path.rglob("*.nb[ic]")))
    value, cached = run(old, new)
    assert not cached
    assert value == expected
    assert len(list(tmp_path.rglob("*.nb[ic]"))) == before


def test_an_edit_that_no_kernel_depends_on_compiles_nothing(run):
    assert run("UNUSED = 5", "UNUSED = 6") == (11106, True)
    assert run("@kernel", "# a new line\n@kernel") == (11106, True)


def test_the_files_of_renamed_kernels_deleted_modules_and_earlier_releases_are_deleted(run, tmp_path):
    python = f"py{sys.version_info.major}{sys.version_info.minor}"
    for name in (f"gone.kernel-12.{python}.nbi", f"caller.total-6.{python}.1.nbc"):
        (tmp_path / "__pycache__" / name).touch()
    run("step", "advance")
    kernels = sorted(path.name.partition("-")[0] for path in tmp_path.rglob("*.nb[ic]"))
    assert kernels == ["caller.total", "caller.total", "helpers.advance", "helpers.advance"]
