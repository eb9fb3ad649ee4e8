"""The replacement for Redis on a machine that has none: burner-redis in this process, with a `Mirror` on disk.

Every write of the service is a Lua script. This runs each script so that it also reports what it changed, and saves
that before anyone can read it.
"""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

import redis

from greedyq.service.storage import keys
from greedyq.service.storage.mirror import FOLLOWED, Command, Mirror

_SCHEME = "memory"
_READS = "get", "hexists", "hget", "hgetall", "zcount", "zrange", "zrangebyscore"
_REPLAY = "return redis.call(table.unpack(ARGV))"

# Runs the script in place of SCRIPT, and returns the commands that changed something, followed by the script's answer.
# HSET, SET and ZADD may change a value whatever they answer. The other commands answer 0 if they change nothing.
# Heartbeats mean nothing after a restart, so they are left out.
_REPORTING = f"""
local followed = {{{", ".join(f"{command} = true" for command in FOLLOWED)}}}
local changes = {{}}
local call = redis.call
local function reporting_call(command, key, ...)
  local answer = call(command, key, ...)
  local change = {{command, key, ...}}
  if command == 'HINCRBY' then change = {{'HSET', key, change[3], answer}} end
  local always = change[1] == 'HSET' or command == 'SET' or command == 'ZADD'
  if followed[change[1]] and (always or answer ~= 0) and not string.find(key, '{keys.heartbeats("[%w-]+")}') then
    for index, word in ipairs(change) do change[index] = tostring(word) end
    changes[#changes + 1] = change
  end
  return answer
end
local function script(redis)
SCRIPT
end
return {{changes, script({{call = reporting_call}}) or false}}
"""


def in_process_url(path: Path, max_memory: int) -> str:
    return f"{_SCHEME}://?{urlencode({'path': path, 'maxmemory': max_memory})}"


def is_in_process(url: str) -> bool:
    """Whether the URL stands for `InProcessRedis`. A bare `memory://` keeps nothing on disk."""
    return urlsplit(url).scheme == _SCHEME


class InProcessRedis:
    """The part of `redis.asyncio.Redis` that the service uses. It can write only through `eval`."""

    def __init__(self, url: str) -> None:
        from burner_redis import BurnerRedis

        settings = {name: value for name, (value,) in parse_qs(urlsplit(url).query).items()}
        self._max_memory = int(settings.get("maxmemory", 0))
        self._mirror = Mirror(Path(settings["path"]) if "path" in settings else None)
        self._keys: Any = BurnerRedis()
        self.pubsub = self._keys.pubsub
        self._lock = asyncio.Lock()  # held from a script's start until its changes are on disk
        self._unsaved: list[Command] = []  # changes stay here while the disk refuses them

    async def load(self) -> None:
        for command in self._mirror.commands():
            await self._keys.eval(_REPLAY, 0, *command)

    async def aclose(self) -> None:
        async with self._lock:
            self._mirror.close()

    def __getattr__(self, name: str) -> Callable[..., Awaitable[Any]]:
        if name not in _READS:
            raise AttributeError(name)
        return partial(self._read, name)

    async def eval(self, script: str, *arguments: Any) -> Any:
        # A caller that is cancelled must not leave a change in memory that the file lacks.
        return await asyncio.shield(self._run(script, arguments))

    async def info(self, _section: str) -> dict[str, int]:
        async with self._lock:
            return {"maxmemory": self._max_memory, "used_memory": self._mirror.size()}

    def pipeline(self) -> "_Pipeline":
        return _Pipeline(self)

    async def _read(self, name: str, *arguments: Any, **options: Any) -> Any:
        async with self._lock:
            return await getattr(self._keys, name)(*arguments, **options)

    async def _run(self, script: str, arguments: tuple[Any, ...]) -> Any:
        async with self._lock:
            await self._save()
            self._unsaved, answer = await self._keys.eval(_REPORTING.replace("SCRIPT", script), *arguments)
            await self._save()
        return answer

    async def _save(self) -> None:
        if not self._unsaved:
            return
        try:
            await asyncio.to_thread(self._mirror.follow, self._unsaved)
        except sqlite3.Error as error:
            raise redis.ResponseError(f"the data folder cannot be written: {error}") from error
        self._unsaved = []


class _Pipeline:
    """Collects calls, and makes them one after another."""

    def __init__(self, client: InProcessRedis) -> None:
        self._client = client
        self._calls: list[Callable[[], Awaitable[Any]]] = []

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *arguments: self._calls.append(partial(getattr(self._client, name), *arguments))

    async def execute(self, raise_on_error: bool = True) -> list[Any]:
        answers = []
        for call in self._calls:
            try:
                answers.append(await call())
            except redis.RedisError as error:
                if raise_on_error:
                    raise
                answers.append(error)
        return answers
