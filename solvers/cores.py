"""How many cores this process may use."""

import contextlib
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_OWN_GROUPS = Path("/proc/self/cgroup")  # a line "NUMBER:CONTROLLERS:PATH" for each hierarchy
_CGROUPS = Path("/sys/fs/cgroup")
_QUOTA_FILES = {1: ["cpu.cfs_quota_us", "cpu.cfs_period_us"], 2: ["cpu.max"]}  # by the version of cgroups


def usable_cores() -> int:
    """The cores that this process may run on, or fewer if its container or service has a CPU quota."""
    return max(1, min([_allowed_cores(), *_quotas()]))


def limit_library_threads() -> None:
    """Make BLAS and torch keep to a CPU quota, here and in child processes. Call it before importing them.

    They would otherwise start a thread for each core of the host.
    """
    if (cores := usable_cores()) < _allowed_cores():
        os.environ.setdefault("OMP_NUM_THREADS", str(cores))


def _allowed_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _quotas() -> list[int]:
    """Each quota that applies, in whole cores. A group without one has "max" (cgroup v2) or -1 (v1) in its place."""
    found = []
    for folder, version in cgroup_folders("cpu"):
        with contextlib.suppress(OSError, ValueError):
            quota, period = (
                int(word) for name in _QUOTA_FILES[version] for word in (folder / name).read_text().split()
            )
            if quota > 0:
                found.append(quota // period)
    return found


def cgroup_folders(controller: str) -> Iterator[tuple[Path, int]]:
    """The folders of this process's control group and of each group above it, each with its version of cgroups.

    A container often sees its own group as the root, whatever its path is.
    """
    if not _OWN_GROUPS.exists():
        return
    for line in _OWN_GROUPS.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            if not controllers:
                yield _CGROUPS / folder, 2
            elif controller in controllers.split(","):
                yield _CGROUPS / controller / folder, 1
