import os

import pytest

from greedyq.solvers import cores


@pytest.mark.parametrize(
    ("quota", "usable"), [(None, 8), ("max 100000", 8), ("250000 100000", 2), ("50000 100000", 1), ("900 10", 8)]
)
def test_a_containers_quota_limits_the_cores(monkeypatch, tmp_path, quota, usable):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr(cores, "_CPU_QUOTA", tmp_path / "cpu.max")
    if quota:
        (tmp_path / "cpu.max").write_text(f"{quota}\n")
    assert cores.usable_cores() == usable
