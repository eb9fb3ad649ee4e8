"""Logs: JSON lines, or plain text on a terminal. They name jobs and routes, and nothing that a user sent."""

import logging
import os
import sys
import time

from pythonjsonlogger.core import RESERVED_ATTRS
from pythonjsonlogger.json import JsonFormatter
from starlette.types import ASGIApp, Message, Receive, Scope, Send

logger = logging.getLogger("greedyq.access")

_QUIET = "/healthz", "/readyz", "/metrics"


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


class AccessLog:
    """Logs a route's pattern, as a path or a query string can hold a user's labels."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            if scope["type"] == "http" and scope["path"] not in _QUIET:
                route = getattr(scope.get("route"), "path", "(no route)")
                facts = {"method": scope["method"], "route": route, "status": status}
                facts |= {"seconds": round(time.perf_counter() - began, 4), "job_id": scope["state"].get("job_id")}
                logger.info("%s %s %d", scope["method"], route, status, extra=facts)
