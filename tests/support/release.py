"""The fixtures that `released/record.py` wrote, running on each earlier release."""

import json
import re

import pytest

from released import surface
from support.paths import ROOT

RELEASES = [ROOT / "tests" / "released" / commit for commit in ("8d37491", "655d627")]
every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text())


def assert_reads_as_it_did(reply, released):
    """Everything in a recorded response is in the reply."""
    if isinstance(released, str):  # CSV, of jobs that ended before their search used its rule
        assert reply.text == re.sub(r"\w+:search@\w+", "", released)
        return
    current = reply.json()
    if isinstance(released.get("summary"), str):  # a job's is worded anew on every read
        assert current["summary"].startswith("The best answer is")
        released = released | {"summary": current["summary"]}
    for result in released.get("results", ()):
        _correct_credit(released, result)
    lacking = surface.lacking(released, current)
    assert not lacking, f"{reply.url.path}: {lacking}"
    for field in ("solution", "walk", "gains"):  # `lacking` ignores the order, which matters in these
        if field in (released.get("best") or {}):
            assert current["best"][field] == released["best"][field]


def _correct_credit(job, result):
    """655d627 also named a model whose weights never ran, and let a search win a tie with `greedy`'s own answer."""
    relayed = result["settings"].get("start") == "greedy" and "work" not in result["settings"]
    if "learned" not in result and (relayed or result["status"] == "failed"):
        result["model"] = None
    best = job["best"]
    if relayed and best["solver"] == result["solver"] and best["tied_with"]:
        best["solver"] = best["tied_with"].pop(0)
        best["tied_with"].append(result["solver"])
