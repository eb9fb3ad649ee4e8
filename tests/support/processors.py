"""Runs code in a process whose kernels are compiled for another processor."""

import os
import re
import subprocess
import sys
from pathlib import Path
from string import Template

from llvmlite import binding


def _image_settings():
    """The processor and the features that docker/Dockerfile gives numba by default."""
    text = (Path(__file__).parents[2] / "docker" / "Dockerfile").read_text()
    values = dict(re.findall(r'^(?:ARG|ENV)? +(\w+)="?([^\s"]*)', text, re.MULTILINE))
    return tuple(Template(values[name]).substitute(values) for name in ("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES"))


# Name -> numba's name for the processor, and its features. Only those that this machine can run are listed.
PROCESSORS = {"generic": ("generic", "")}
if binding.get_host_cpu_features().get("avx2"):
    PROCESSORS["image"] = _image_settings()


def run_compiled_for(processor, code, folder):
    """Runs the code in `folder`, which also gets its cache of kernels. Returns what it prints."""
    name, features = PROCESSORS[processor]
    settings = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(folder / "kernels")}
    program = f"import sys; sys.path.append({str(Path(__file__).parents[1])!r})\n{code}"
    ended = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, cwd=folder, env=os.environ | settings
    )
    assert ended.returncode == 0, ended.stderr
    return ended.stdout
