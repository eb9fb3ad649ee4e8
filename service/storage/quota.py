"""Counts the bytes that each owner stores, and refuses what would fill Redis or leave no room for other owners.

A job or a model has a *charge*: its bytes, and the part of them that is *reserved* for answers not yet written. An
unfinished job is charged the most that it can store, and an ended one what it does store.
"""

import math
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Any, NamedTuple

from greedyq.problems.errors import TooLargeError
from greedyq.service.storage import keys

_USABLE_FRACTION = 0.8  # of Redis's memory; the rest is for its own buffers and overhead
_MEMORY_CHECK_SECONDS = 1.0  # how long a reading of Redis's memory use is reused

# Defines two functions.
# `charge` replaces an item's charge. A size of 0 removes it.
# `refusal` returns 'no room', 'over share' or nil for an owner who wants `size` more bytes, given a `Room`.
# An owner who shares Redis may hold no more than stays free, so there is always some room left for the next one.
CHARGING = f"""
local function add_usage(field, change)
  if change ~= 0 then redis.call('HINCRBY', '{keys.USAGE}', field, string.format('%d', change)) end
end
local function usage(field)
  return tonumber(redis.call('HGET', '{keys.USAGE}', field) or 0)
end
local function charge(owner, item, size, reserved)
  local earlier = redis.call('HGET', '{keys.CHARGES}', item) or '0 0'
  local earlier_size, earlier_reserved = string.match(earlier, '^(%d+) (%d+)')
  add_usage('owner:' .. owner, size - tonumber(earlier_size))
  add_usage('reserved', reserved - tonumber(earlier_reserved))
  if size == 0 then
    redis.call('HDEL', '{keys.CHARGES}', item)
  else
    redis.call('HSET', '{keys.CHARGES}', item, string.format('%d %d %s', size, reserved, owner))
  end
end
local function refusal(owner, size, unused, is_shared)
  local left = tonumber(unused) - usage('reserved') - size
  if left < 0 then return 'no room' end
  if is_shared ~= '' and usage('owner:' .. owner) + size > left then return 'over share' end
end
"""
# ARGV: the owner, the bytes that are wanted, and a `Room`.
_CHECK = f"{CHARGING} return refusal(ARGV[1], tonumber(ARGV[2]), ARGV[3], ARGV[4]) or ''"

_ADVICE = "delete jobs or models, or wait for unfinished jobs to end"
_REFUSALS = {
    "no room": f"Redis has no room for this below its maxmemory: {_ADVICE}",
    "over share": f"this API key has used its share of Redis's maxmemory: {_ADVICE}",
}


class QueueFullError(Exception):
    """The owner has reached the limit on unfinished jobs or on stored bytes, or Redis has too little memory left."""


class Room(NamedTuple):
    """The last two arguments of the Lua function `refusal`."""

    unused_bytes: str
    is_shared: str  # '1', or empty if the server has a single owner


class Quota:
    def __init__(self, redis: Callable[[], AbstractAsyncContextManager[Any]], is_shared: bool) -> None:
        self._redis = redis
        self._is_shared = is_shared
        self._usable_bytes = 0
        self._unused_bytes = 0
        self._checked_at = -math.inf

    async def room(self, size: int) -> Room:
        """How much room Redis has. Raises TooLargeError if `size` bytes would not fit even in an empty Redis."""
        if time.monotonic() > self._checked_at + _MEMORY_CHECK_SECONDS:
            await self._read_memory()
        if self._unused_bytes <= 0:
            raise QueueFullError(_REFUSALS["no room"])
        most = self._usable_bytes // 2 if self._is_shared else self._usable_bytes
        if size > most:
            raise TooLargeError(
                f"this could store {size:,} bytes with its answers, over the {most:,} that Redis's maxmemory leaves "
                "for one API key: ask for fewer solvers or a smaller `keep`, or send less at once"
            )
        return Room(str(self._unused_bytes), "1" if self._is_shared else "")

    async def require(self, owner: str, size: int, room: Room) -> None:
        """Raise QueueFullError unless the owner may store `size` more bytes. This charges nothing."""
        async with self._redis() as redis:
            raise_if_refused((await redis.eval(_CHECK, 0, owner, str(size), *room)).decode())

    def count_written(self, size: int) -> None:
        """Count bytes that the last reading of Redis's memory does not include."""
        self._unused_bytes -= size

    async def _read_memory(self) -> None:
        async with self._redis() as redis:
            memory = await redis.info("memory")
        # Without a `maxmemory` the limit is the memory of Redis's machine. Some hosted services report neither.
        limit = memory.get("maxmemory") or memory.get("total_system_memory") or 2**50
        self._usable_bytes = int(_USABLE_FRACTION * limit)
        self._unused_bytes = self._usable_bytes - memory["used_memory"]
        self._checked_at = time.monotonic()


def raise_if_refused(answer: str) -> None:
    """Raise QueueFullError if a script's answer is one that the Lua function `refusal` gave."""
    if answer in _REFUSALS:
        raise QueueFullError(_REFUSALS[answer])
