"""Sets up logging: JSON lines, or plain text on a terminal. Logs name jobs and routes, but never a user's data."""

import logging
import os
import sys

from pythonjsonlogger.core import RESERVED_ATTRS
from pythonjsonlogger.json import JsonFormatter


def configure() -> None:
    handler = logging.StreamHandler()
    if os.environ.get("GREEDYQ_LOG_FORMAT", "text" if sys.stderr.isatty() else "json") == "json":
        names = {"levelname": "level", "name": "logger"}
        handler.setFormatter(
            JsonFormatter(
                ["levelname", "name", "message"],
                rename_fields=names,
                reserved_attrs=[*RESERVED_ATTRS, "color_message"],
                timestamp=True,
            )
        )
    else:
        handler.setFormatter(logging.Formatter("%(levelname)-8s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for name in ("greedyq", "uvicorn.error"):
        logging.getLogger(name).setLevel(logging.INFO)
