"""Exits with 0 if this container's worker touched its ready file in the last 15 seconds, or if its API is ready."""

import os
import sys
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener


def healthy() -> bool:
    ready = Path(os.environ["GREEDYQ_READY_FILE"])
    if ready.exists():
        return time.time() - ready.stat().st_mtime < 15
    # /readyz fails when no worker is running, which is not the fault of an API that starts none of its own.
    probe = "healthz" if os.environ.get("GREEDYQ_WORKERS") == "0" else "readyz"
    try:
        build_opener(ProxyHandler({})).open(
            f"http://127.0.0.1:{os.environ.get('GREEDYQ_PORT', 8000)}/{probe}", timeout=4
        )
    except OSError:
        return False
    return True


sys.exit(not healthy())
