"""The lanes on which jobs wait for workers, who take turns between the owners and hold each job under a lease.

An unfinished job is always in one place on one lane: among its owner's waiting jobs, or among the leases. A script
moves it, in the same step as it stores or changes the job. `keys.py` describes the keys.
"""

import secrets
import time
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import chain, zip_longest
from typing import NamedTuple

from greedyq.service.jobs.state import QUEUE_OF, JobState, Lane, Lease, readable
from greedyq.service.storage import keys
from greedyq.service.storage.connection import Connection
from greedyq.service.storage.lua import (
    ARG,
    EVEN_IF_FULL,
    HEARTBEATS,
    INSTANCE,
    JOB,
    LEASES,
    NOW,
    SERVED,
    TURNS,
    WAITING,
)
from greedyq.solvers.types import Queue

HEARTBEAT_SECONDS = 1
_GONE_SECONDS = 5  # a worker without a heartbeat for this long counts as gone
_LEASE_SECONDS = 10  # a job goes to another worker if its lease is not renewed within this time
_SMALL_BYTES = 2**13  # a job is small if its request and its instance take no more than this in Redis

# Gives a worker jobs. Returns for each its id, its hash and, if it is small, its instance.
# ARGV: the `Lease`, the worker's Unix time and the most jobs. To ask for one particular job, also its owner and id.
# A job whose lease has run out goes first, and alone, since it may be what killed its worker. Otherwise each is the
# oldest job of the owner who was served longest ago. A large instance would delay the jobs before it, so it goes alone.
_CLAIM = f"""{EVEN_IF_FULL}{NOW}
local lane, holder, time, most, asked_owner, asked_id = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4]), ARGV[5], ARGV[6]
local claimed = {{}}

local function is_small(id)
  local size, reserved = string.match(redis.call('HGET', '{keys.CHARGES}', id) or '', '^(%d+) (%d+)')
  return size and tonumber(size) - tonumber(reserved) <= {_SMALL_BYTES}
end

local function hold(id, small)
  if redis.call('HEXISTS', {JOB}, 'spec') == 0 or redis.call('HEXISTS', {JOB}, 'status') == 1 then
    redis.call('ZREM', {LEASES}, id)
    return
  end
  redis.call('ZADD', {LEASES}, now + {_LEASE_SECONDS}, id)
  if redis.call('HSET', {JOB}, 'holder:' .. lane, holder) == 0 then redis.call('HINCRBY', {JOB}, 'lost', 1) end
  redis.call('HSET', {JOB}, 'step_started', time)
  if claimed[1] then redis.call('HSET', {JOB}, 'prefetched', 1) end
  claimed[#claimed + 1] = {{id, redis.call('HGETALL', {JOB}), small and redis.call('HGET', {INSTANCE}, '0') or ''}}
end

local function take(owner, id, small)
  if redis.call('ZREM', {WAITING}, id) == 0 then return end
  local turn = redis.call('HINCRBY', '{keys.CLAIMS}', lane, 1)
  redis.call('HSET', {SERVED}, owner, turn)
  redis.call('ZADD', {TURNS}, turn, owner)
  hold(id, small)
end

if asked_id then
  take(asked_owner, asked_id, is_small(asked_id))
  return claimed
end
for _, abandoned in ipairs(redis.call('ZRANGEBYSCORE', {LEASES}, '-inf', now - 1)) do
  hold(abandoned, is_small(abandoned))
  if claimed[1] then return claimed end
end
while #claimed < most do
  local owner = redis.call('ZRANGE', {TURNS}, 0, 0)[1]
  if not owner then break end
  local oldest = redis.call('ZRANGE', {WAITING}, 0, 1)
  if oldest[1] then
    local small = is_small(oldest[1])
    if not small then most = 1 end
    if #claimed >= most then break end
    take(owner, oldest[1], small)
  end
  if not oldest[2] then redis.call('ZREM', {TURNS}, owner) end
end
return claimed
"""

# Renews a worker's leases, and records whether it takes new jobs.
# ARGV: the lane, the worker's name, '1' if it takes new jobs or else '', and then for each job that it holds, the
# id and the lease's holder.
_HEARTBEAT = f"""{EVEN_IF_FULL}{NOW}{ARG}
local lane, worker = arg(), arg()
if arg() == '' then
  redis.call('ZREM', {HEARTBEATS}, worker)
else
  redis.call('ZADD', {HEARTBEATS}, now, worker)
end
redis.call('ZREMRANGEBYSCORE', {HEARTBEATS}, '-inf', now - {_GONE_SECONDS})
for id in arg do
  if redis.call('HGET', {JOB}, 'holder:' .. lane) == arg() and redis.call('ZSCORE', {LEASES}, id) then
    redis.call('ZADD', {LEASES}, now + {_LEASE_SECONDS}, id)
  end
end
"""

# Returns the names of a lane's live workers. ARGV: the lane.
_WORKERS = f"""{NOW}
local lane = ARGV[1]
return redis.call('ZRANGEBYSCORE', {HEARTBEATS}, now - {_GONE_SECONDS} + 1, '+inf')
"""

# Returns the number of jobs that wait or run on a lane. ARGV: the lane.
_DEPTH = f"""
local lane = ARGV[1]
local depth = redis.call('ZCARD', {LEASES})
for _, owner in ipairs(redis.call('ZRANGE', {TURNS}, 0, -1)) do depth = depth + redis.call('ZCARD', {WAITING}) end
return depth
"""


class Claim(NamedTuple):
    """A job that a worker now holds."""

    job: JobState
    packed: bytes  # its instance if that is small, and otherwise empty; `Store.instance` gives it in both cases


class Queues:
    def __init__(self, connection: Connection) -> None:
        self._connection, self.redis = connection, connection.redis

    async def claim(self, lane: Lane, worker: str, most: int = 1, job: JobState | None = None) -> list[Claim]:
        """Lease up to `most` waiting jobs in the order of their turns, or with `job` that one."""
        asked = (job.spec.owner, job.id) if job else ()
        lease = Lease(lane, f"{worker}#{secrets.token_hex(4)}")
        async with self.redis() as redis:
            claimed = await redis.eval(_CLAIM, 0, *lease, str(time.time()), str(most), *asked)
        claims = []
        for job_id, fields, packed in claimed:
            stored = dict(zip(fields[::2], fields[1::2], strict=True))
            if state := readable(job_id.decode(), stored):
                claims.append(Claim(replace(state, lease=lease), packed))
        return claims

    async def upcoming(self, lane: Lane, count: int) -> list[str]:
        """The ids of the next `count` waiting jobs, in the order of their turns."""
        async with self.redis() as redis:
            reads = redis.pipeline()
            for owner in await redis.zrange(keys.turns(lane), 0, count - 1):
                reads.zrange(keys.waiting(lane, owner.decode()), 0, count - 1)
            by_owner = await reads.execute()
        return [job_id.decode() for job_id in chain(*zip_longest(*by_owner)) if job_id][:count]

    async def heartbeat(self, lane: Lane, worker: str, held: Collection[JobState], takes_jobs: bool) -> None:
        leases = [word for job in held if job.lease for word in (job.id, job.lease.holder)]
        async with self.redis() as redis:
            await redis.eval(_HEARTBEAT, 0, lane, worker, "1" if takes_jobs else "", *leases)

    async def listen(self, lane: Lane, wake: Callable[[], None]) -> None:
        """Call `wake` whenever a job may have arrived on a lane that was empty. Runs until cancelled."""
        await self._connection.subscribe(keys.queued(lane), lambda _: wake())

    async def depth(self, lane: Lane) -> int:
        """How many jobs are waiting or running on the lane."""
        async with self.redis() as redis:
            return await redis.eval(_DEPTH, 0, lane)

    async def depths(self) -> dict[Lane, int]:
        return {lane: await self.depth(lane) for lane in QUEUE_OF}

    async def worker_names(self, lane: Lane) -> list[str]:
        """The workers that take jobs from the lane, and whose heartbeats are current."""
        async with self.redis() as redis:
            return [name.decode() for name in await redis.eval(_WORKERS, 0, lane)]

    async def worker_count(self, lane: Lane) -> int:
        return len(await self.worker_names(lane))

    async def unserved(self) -> list[Queue]:
        """The queues that have a lane without a worker."""
        return list(dict.fromkeys([queue for lane, queue in QUEUE_OF.items() if not await self.worker_count(lane)]))
