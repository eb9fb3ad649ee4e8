"""The check at start-up that Redis is a single server, whose user may do all that the service needs."""

import contextlib
import logging
from typing import Any

import redis

from greedyq.service.storage.connection import StartupError, StorageError
from greedyq.service.storage.in_process import is_in_process

logger = logging.getLogger(__name__)

_NAMES = "greedyq:*"  # covers every key and channel
# Every command that the service sends or that its scripts call, with its least number of arguments.
_COMMANDS = {
    **dict.fromkeys(["info", "ping", "time"], 0),
    **dict.fromkeys(["del", "exists", "get", "hgetall", "subscribe", "zcard"], 1),
    **dict.fromkeys(["eval", "expire", "hdel", "hexists", "hget", "publish", "set", "zrem", "zscore"], 2),
    **dict.fromkeys(["hincrby", "hset", "zadd", "zcount", "zrange", "zrangebyscore", "zremrangebyscore"], 3),
}
ACL_RULES = " ".join([f"~{_NAMES}", f"&{_NAMES}", *(f"+{command}" for command in sorted(_COMMANDS))])

# Returns 1 if the user may run the command in ARGV, without running it. Before version 7, Redis cannot tell.
_MAY_RUN = "return (redis.acl_check_cmd == nil or redis.acl_check_cmd(unpack(ARGV))) and 1 or 0"
_ON_CHANNELS = "publish", "subscribe"


def require_usable(url: str) -> None:
    """Raise StartupError unless Redis answers at the URL and allows the service's commands, keys and channels."""
    if is_in_process(url):
        return
    try:
        with redis.Redis.from_url(url, socket_connect_timeout=5, socket_timeout=5) as client:
            _check_server(client)
            missing = _missing_rules(client)
    except (StorageError, ValueError) as error:
        raise StartupError(f"--redis-url cannot be used: {error}") from error
    if missing:
        raise StartupError(f"--redis-url cannot be used: its user lacks {', '.join(missing)}. It needs: {ACL_RULES}")


def _check_server(client: redis.Redis) -> None:
    """Refuse a cluster, in which a script cannot use keys of different slots. Warn of a policy that evicts jobs."""
    with contextlib.suppress(redis.exceptions.NoPermissionError):  # `_missing_rules` reports this
        info: Any = client.info()
        if info.get("cluster_enabled"):
            raise StartupError("--redis-url cannot be used: it is a cluster, and greedyq needs a single Redis server")
        policy = info.get("maxmemory_policy", "")
        if policy.startswith("allkeys"):
            logger.warning("Redis's maxmemory-policy is %s, so it may evict unfinished jobs: use noeviction", policy)


def _missing_rules(client: redis.Redis) -> list[str]:
    try:
        client.eval("return 1", 0)
    except redis.exceptions.NoPermissionError:
        return ["+eval"]
    checks = client.pipeline(transaction=False)
    for command, count in _COMMANDS.items():
        checks.eval(_MAY_RUN, 0, command, *["greedyq:any", "0", "0"][:count])
    refused = [command for command, allowed in zip(_COMMANDS, checks.execute(), strict=True) if not allowed]
    # If every command on a key or on a channel is refused, the cause is most likely the pattern of names.
    on_keys = [command for command, count in _COMMANDS.items() if count and command not in (*_ON_CHANNELS, "eval")]
    patterns = []
    for rule, commands in ((f"the keys ~{_NAMES}", on_keys), (f"the channels &{_NAMES}", _ON_CHANNELS)):
        if set(commands) <= set(refused):
            patterns.append(rule)
            refused = [command for command in refused if command not in commands]
    return patterns + [f"+{command}" for command in refused]
