"""The check at start-up that Redis answers, and that its user may do all that the service needs."""

import redis

from greedyq.service.storage.connection import StartupError, StorageError, in_memory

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
    if in_memory(url):
        return
    try:
        with redis.Redis.from_url(url, socket_connect_timeout=5, socket_timeout=5) as client:
            missing = _missing_rules(client)
    except (StorageError, ValueError) as error:
        raise StartupError(f"--redis-url cannot be used: {error}") from error
    if missing:
        raise StartupError(f"--redis-url cannot be used: its user lacks {', '.join(missing)}. It needs: {ACL_RULES}")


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
