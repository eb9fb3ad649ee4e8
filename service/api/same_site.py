"""Keeps other sites' pages out of a server that has no API keys.

Such a server trusts whoever can reach it, and that includes every page in its user's browser. A page can send a POST to
any address. It can also point its own host name at this server, and then read the responses (DNS rebinding).
"""

import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from greedyq.service.api.errors import error_response
from greedyq.service.runtime.settings import ProxySettings

_PROBES = "/healthz", "/readyz"  # they show nothing, and an orchestrator may call them under any name
_READ_ONLY_METHODS = "GET", "HEAD", "OPTIONS"


class SameSiteOnly:
    """ASGI middleware that answers 403 to a foreign `Host`, and to a write from a page on another origin."""

    def __init__(self, app: ASGIApp, settings: ProxySettings) -> None:
        self._app = app
        self._hosts = settings.allowed_hosts
        self._origins = settings.cors_origins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        respond = error_response(403, refusal) if refusal else self._app
        await respond(scope, receive, send)

    def _refusal(self, scope: Scope) -> str | None:
        if scope["path"].removeprefix(scope.get("root_path", "")) in _PROBES:
            return None
        headers = Headers(scope=scope)
        if "host" in headers and not self._is_own_host(_host_name(f"//{headers['host']}")):
            return "a server without API keys does not answer under this host name: add it to --allowed-hosts"
        if scope["method"] not in _READ_ONLY_METHODS and not self._is_own_page(headers):
            return "a page on another origin may not use a server without API keys: add it to --cors-origins"
        return None

    def _is_own_host(self, name: str) -> bool:
        """No other site can serve its pages from an IP address of ours, or from `localhost`."""
        if name in self._hosts or "*" in self._hosts or name.rpartition(".")[2] == "localhost":
            return True
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return False
        return True

    def _is_own_page(self, headers: Headers) -> bool:
        """Browsers send `Sec-Fetch-Site` to HTTPS and loopback addresses, and `Origin` to all. Programs do not."""
        origin = headers.get("origin", "").lower()
        if origin in self._origins or "*" in self._origins:
            return True
        if "sec-fetch-site" in headers:
            return headers["sec-fetch-site"] in ("same-origin", "none")
        if not origin:
            return True
        # A proxy may have replaced `Host` with this server's own address.
        return origin.partition("://")[2] == headers.get("host", "").lower() or _host_name(origin) in self._hosts


def _host_name(url: str) -> str:
    """The URL's host without its port, or an empty string if it has none."""
    try:
        return (urlsplit(url).hostname or "").removesuffix(".")
    except ValueError:
        return ""
