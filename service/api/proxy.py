"""Adapts the application to a reverse proxy's path prefix, and to pages on other origins."""

from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from greedyq.service.runtime.settings import ProxySettings

_EXPOSED_HEADERS = "Location", "Retry-After", "Content-Disposition"


def behind_proxy(app: ASGIApp, settings: ProxySettings) -> ASGIApp:
    """Wrap the whole application, so that a browser can also read its responses to unexpected errors."""
    if settings.root_path:
        app = _PathPrefix(app, settings.root_path)
    if settings.cors_origins:
        app = CORSMiddleware(app, settings.cors_origins, ["*"], ["*"], expose_headers=_EXPOSED_HEADERS)
    return app


class _PathPrefix:
    """ASGI middleware. A request may arrive with the prefix or without it, and the URLs in a response always have it.

    Some proxies strip the prefix and others do not, and health probes come without it. The `root_path` setting of
    uvicorn, and that of FastAPI, each serve only one of these cases.
    """

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app, self._prefix = app, prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_prefix(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("location", "").startswith("/"):
                    headers["location"] = self._prefix + headers["location"]
            await send(message)

        if scope["type"] == "http":
            scope["root_path"] = self._prefix
            if not f"{scope['path']}/".startswith(f"{self._prefix}/"):
                scope["path"] = self._prefix + scope["path"]
        await self._app(scope, receive, send_with_prefix)
