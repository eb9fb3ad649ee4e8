"""Windows itself is not tested. These check that nothing that exists only on Unix is needed to install or to run."""

import subprocess
import sys
import tomllib

import pytest

from support.paths import ROOT


def test_uvloop_is_not_installed_on_windows():
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert all("sys_platform != 'win32'" in line for line in dependencies if line.startswith("uvloop"))


@pytest.mark.slow
def test_the_library_and_the_server_import_without_the_modules_that_windows_lacks():
    program = """
import sys, time
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource", "termios", "uvloop"]))
del time.CLOCK_MONOTONIC, time.clock_gettime
import greedyq.service.api.app, greedyq.service.cli.commands, greedyq.service.sdk.local
import greedyq.service.storage.embedded
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", program], check=True)
