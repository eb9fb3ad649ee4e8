"""How much memory this process may use."""

import contextlib
import os
import sys

from greedyq.solvers.cores import cgroup_folders

_ASSUMED_BYTES = 2**33  # on Windows, where the standard library cannot tell
_LIMIT_FILES = {1: "memory.limit_in_bytes", 2: "memory.max"}  # by the version of cgroups


def usable_memory() -> int:
    """The machine's memory in bytes, or less if this process's container or service has a limit."""
    if sys.platform == "win32":
        return _ASSUMED_BYTES
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for folder, version in cgroup_folders("memory"):
        with contextlib.suppress(OSError, ValueError):  # a group without a limit has no file, or the word "max"
            limits.append(int((folder / _LIMIT_FILES[version]).read_text()))
    return min(limits)
