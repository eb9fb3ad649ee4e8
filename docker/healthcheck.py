"""Succeeds if this container's worker has just touched its ready file, or its API is ready."""

import os
import sys
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener


def healthy() -> bool:
    ready = Path(os.environ["GREEDYQ_READY_FILE"])
    if ready.exists():
        return time.time() - ready.stat().st_mtime < 15
    # An API without workers of its own is not at fault when the others are away.
    probe = "healthz" if os.environ.get("GREEDYQ_WORKERS") == "0" else "readyz"
    try:
        build_opener(ProxyHandler({})).open(
            f"http://127.0.0.1:{os.environ.get('GREEDYQ_PORT', 8000)}/{probe}", timeout=4
        )
    except OSError:
        return False
    return True


sys.exit(not healthy())
