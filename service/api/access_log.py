"""One log line for each HTTP request."""

import logging
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

logger = logging.getLogger("greedyq.access")

_QUIET = "/healthz", "/readyz", "/metrics"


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
