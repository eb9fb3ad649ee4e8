"""Lets jobs in: all of a request's or none, once for an idempotency key, and only while the queue has room."""

import contextlib
import math
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass

from greedyq.service.jobs.records import BatchSpec, Submission
from greedyq.service.jobs.state import JobState
from greedyq.service.runtime.settings import ServerSettings
from greedyq.service.storage import keys
from greedyq.service.storage.connection import OUTAGE_ERRORS
from greedyq.service.storage.store import CHUNK_BYTES, Store

_UNCLAIMED_SECONDS = 3600  # for an instance whose job was never admitted
_FOREVER = 10**9
_MEMORY_SHARE, _ROOM_SECONDS = 0.8, 1.0
_JOB_BYTES = 10_000  # for its outcomes, beside its input and as much again for its solutions

# KEYS: the owner's pending and listed jobs, the idempotency key, the batch; then three for each job.
# ARGV: the room, the idempotency record, the batch's record; then each job's id, creation time, spec and views.
_ADMIT = f"""
local earlier = ARGV[2] ~= '' and redis.call('GET', KEYS[3])
if earlier then return earlier end
local count = (#KEYS - 4) / 3
if redis.call('ZCARD', KEYS[1]) + count > tonumber(ARGV[1]) then return 'full' end
if ARGV[2] ~= '' then redis.call('SET', KEYS[3], ARGV[2]) end
if ARGV[3] ~= '' then redis.call('SET', KEYS[4], ARGV[3]) end
for job = 1, count do
  local id, created = ARGV[4 * job], ARGV[4 * job + 1]
  redis.call('HSET', KEYS[3 * job + 2], 'spec', ARGV[4 * job + 2])
  if ARGV[4 * job + 3] ~= '' then redis.call('HSET', KEYS[3 * job + 4], '{keys.VIEWS}', ARGV[4 * job + 3]) end
  redis.call('EXPIRE', KEYS[3 * job + 3], {_FOREVER})
  if ARGV[3] ~= '' then redis.call('ZADD', KEYS[4] .. '{keys.OPEN}', 0, id) end
  for _, index in ipairs({{KEYS[1], KEYS[2], '{keys.PENDING}'}}) do redis.call('ZADD', index, created, id) end
end
return 'admitted'
"""


class QueueFullError(Exception):
    """The owner has as many unfinished jobs as are allowed."""


class ReusedKeyError(Exception):
    """An idempotency key came again with a different request."""


@dataclass(frozen=True)
class IdempotencyRecord:
    """Digests of an idempotency key and of the request that came with it."""

    key: str
    request: str


class Admission:
    def __init__(self, store: Store, settings: ServerSettings) -> None:
        self._store, self._settings = store, settings
        self._latest, self._room, self._room_seen = 0.0, math.inf, -math.inf

    async def earlier(self, owner: str, idempotency: IdempotencyRecord | None) -> str | None:
        """The id of the job or batch that this request already made."""
        if idempotency is None:
            return None
        async with self._store.redis() as redis:
            record = await redis.get(keys.idempotency(owner, idempotency.key))
        return _replayed(record.decode(), idempotency) if record else None

    async def admit(
        self, owner: str, submissions: Sequence[Submission], idempotency: IdempotencyRecord | None, as_batch: bool
    ) -> tuple[str, list[JobState]]:
        """The id of the job or batch, and the new jobs, stored and queued. A repeated request has none."""
        await self._reserve(sum(2 * len(submission.packed) + _JOB_BYTES for submission in submissions))
        ids = [secrets.token_hex(16) for _ in submissions]
        made = secrets.token_hex(16) if as_batch else ids[0]
        idempotency_key = keys.idempotency(owner, idempotency.key if idempotency else "")
        companions = [keys.batch(made)] * as_batch + [idempotency_key] * bool(idempotency)
        own = {"owner": owner, "keep_seconds": self._settings.keep_seconds, "companions": companions}
        jobs = [
            JobState(job_id, spec.model_copy(update=own | {"created": self._moment()}))
            for job_id, (spec, _, _) in zip(ids, submissions, strict=True)
        ]
        names = [keys.pending(owner), keys.listed(owner), idempotency_key, keys.batch(made)]
        values = [str(self._settings.max_queued), f"1 {idempotency.request} {made}" if idempotency else ""]
        values.append(BatchSpec(owner=owner, jobs=ids).model_dump_json() if as_batch else "")
        async with self._store.redis() as redis:
            writes, buffered = redis.pipeline(), 0
            for job, (_, packed, views) in zip(jobs, submissions, strict=True):
                names += [keys.job(job.id), keys.instance(job.id), keys.solutions(job.id)]
                values += [
                    job.id,
                    repr(job.spec.created),
                    job.spec.model_dump_json(),
                    views.model_dump_json() if views else "",
                ]
                for chunk, start in enumerate(range(0, len(packed), CHUNK_BYTES)):
                    writes.hset(keys.instance(job.id), str(chunk), piece := packed[start : start + CHUNK_BYTES])
                    writes.expire(keys.instance(job.id), _UNCLAIMED_SECONDS)
                    if (buffered := buffered + len(piece)) >= CHUNK_BYTES:
                        await writes.execute()
                        writes, buffered = redis.pipeline(), 0
            writes.eval(_ADMIT, len(names), *names, *values)
            answer = (await writes.execute())[-1].decode()
            if answer != "admitted":
                await redis.delete(*map(keys.instance, ids))
        if answer == "full":
            raise QueueFullError(f"the queue is full: it holds {self._settings.max_queued:,} jobs (--max-queued)")
        if answer != "admitted":
            assert idempotency is not None
            return _replayed(answer, idempotency), []
        with contextlib.suppress(*OUTAGE_ERRORS):  # they are stored, so upkeep will queue them
            for job in jobs:
                await self._store.enqueue(job)
        return made, jobs

    async def _reserve(self, size: int) -> None:
        """A Redis at its `maxmemory` refuses the workers' writes too, and then no job could end to make room."""
        if time.monotonic() > self._room_seen + _ROOM_SECONDS:
            async with self._store.redis() as redis:
                memory = await redis.info("memory") if hasattr(redis, "info") else {}
            most, self._room_seen = memory.get("maxmemory"), time.monotonic()
            self._room = _MEMORY_SHARE * most - memory["used_memory"] if most else math.inf
        if size > self._room:
            raise QueueFullError("the queue is full: Redis has no room for this input below its maxmemory")
        self._room -= size

    def _moment(self) -> float:
        """Never the same twice, so that it can mark a place in a listing."""
        self._latest = round(max(time.time(), self._latest + 1e-6), 6)
        return self._latest


def _replayed(record: str, idempotency: IdempotencyRecord) -> str:
    _version, request, made = record.split()
    if request != idempotency.request:
        raise ReusedKeyError("Idempotency-Key: it was already used with a different request")
    return made
