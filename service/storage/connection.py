"""Redis's errors under our own names, so that the rest of the service need not import redis, and a start-up check."""

from urllib.parse import urlsplit

import redis

StorageError = redis.RedisError
OUTAGE_ERRORS = (StorageError, OSError)  # what a call may raise while Redis is down


class StartupError(RuntimeError):
    """The service cannot start. The message says what to change."""


def require_reachable(url: str) -> None:
    """Raise StartupError unless Redis answers at the URL. `memory://` needs no server."""
    if urlsplit(url).scheme == "memory":
        return
    try:
        with redis.Redis.from_url(url, socket_connect_timeout=5) as client:
            client.ping()
    except (StorageError, ValueError) as error:
        raise StartupError(f"--redis-url cannot be used: {error}") from error
