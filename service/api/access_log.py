"""One log line for each HTTP request."""

import logging
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

logger = logging.getLogger("greedyq.access")

_UNLOGGED_PATHS = "/healthz", "/readyz", "/metrics"  # polled constantly, so they would flood the log


class AccessLog:
    """ASGI middleware. It logs the route's pattern, because a path or query string can contain a user's data."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def send_and_record_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_and_record_status)
        finally:
            if (
                scope["type"] == "http"
                and scope["path"].removeprefix(scope.get("root_path", "")) not in _UNLOGGED_PATHS
            ):
                route = getattr(scope.get("route"), "path", "(no route)")
                fields = {"method": scope["method"], "route": route, "status": status}
                fields |= {"seconds": round(time.perf_counter() - started, 4), "job_id": scope["state"].get("job_id")}
                logger.info("%s %s %d", scope["method"], route, status, extra=fields)
