import os
import subprocess
import sys

import pytest

from greedyq.solvers import cores

V1 = {"cpu/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("groups", "files", "usable"),
    [
        (None, {}, 8),
        ("0::/", {"cpu.max": "max 100000"}, 8),
        ("0::/", {"cpu.max": "250000 100000"}, 2),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "900 10"}, 8),
        ("0::/a.slice/b.service", {"a.slice/cpu.max": "300000 100000", "a.slice/b.service/cpu.max": "max 100000"}, 3),
        ("4:cpu,cpuacct:/docker/f00\n0::/", V1 | {"cpu/cpu.cfs_quota_us": "400000"}, 4),
        ("4:cpu:/", V1 | {"cpu/cpu.cfs_quota_us": "-1"}, 8),
    ],
)
def test_a_quota_limits_the_cores(monkeypatch, tmp_path, groups, files, usable):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr(cores, "_OWN_GROUPS", tmp_path / "groups")
    monkeypatch.setattr(cores, "_CGROUPS", tmp_path)
    monkeypatch.setattr(cores, "_quotas", cores._quotas.__wrapped__)  # without its cache
    for name, text in (files | {"groups": groups} if groups else {}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert cores.usable_cores() == usable


def test_the_command_keeps_blas_within_a_quota():
    program = """
import atexit, sys
from greedyq.solvers import cores
cores._quotas = lambda *_: [1]
def count_threads():
    import numpy, threadpoolctl
    print(max(pool["num_threads"] for pool in threadpoolctl.threadpool_info()), file=sys.stderr)
atexit.register(count_threads)
from greedyq.service.cli import main
main()
"""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    done = subprocess.run([sys.executable, "-c", program, "--help"], env=environment, capture_output=True, text=True)
    assert done.stderr == "1\n"
