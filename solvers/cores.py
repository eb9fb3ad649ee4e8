"""How many cores this process may use."""

import contextlib
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_OWN_GROUPS = Path("/proc/self/cgroup")  # a line "NUMBER:CONTROLLERS:PATH" for each hierarchy
_CGROUPS = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """The cores that this process may run on, or fewer if its container or service has a CPU quota."""
    return max(1, min([_allowed_cores(), *_quotas(_OWN_GROUPS, _CGROUPS)]))


def limit_library_threads() -> None:
    """Make BLAS and torch keep to a CPU quota, here and in child processes. Call it before importing them.

    They would otherwise start a thread for each core of the host.
    """
    if (cores := usable_cores()) < _allowed_cores():
        os.environ.setdefault("OMP_NUM_THREADS", str(cores))


def _allowed_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _quotas(own_groups: Path, root: Path) -> list[int]:
    """Each quota that applies, in whole cores. A group without one has "max" (cgroup v2) or -1 (v1) in its place."""
    found = []
    for files in _quota_files(own_groups, root):
        with contextlib.suppress(OSError, ValueError):
            quota, period = (int(word) for file in files for word in file.read_text().split())
            found += [quota // period] * (quota > 0)
    return found


def _quota_files(own_groups: Path, root: Path) -> Iterator[list[Path]]:
    """The files with the quota and the period of this process's group, and of each group above it.

    A container often sees its own group as the root, whatever its path is.
    """
    for line in own_groups.read_text().splitlines() if own_groups.exists() else ():
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            if not controllers:
                yield [root / folder / "cpu.max"]
            elif "cpu" in controllers.split(","):
                yield [root / "cpu" / folder / name for name in ("cpu.cfs_quota_us", "cpu.cfs_period_us")]
