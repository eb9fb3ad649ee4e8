"""Admits a request's jobs: all or none of them, only once for an idempotency key, and only if the queue has room."""

import math
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass

from greedyq.service.jobs.records import BatchSpec, Submission
from greedyq.service.jobs.state import JobState
from greedyq.service.runtime.settings import ServerSettings
from greedyq.service.storage import keys
from greedyq.service.storage.lua import ARG, INSTANCE, JOB, QUEUEING, SOLUTIONS
from greedyq.service.storage.scripts import ScriptCall
from greedyq.service.storage.store import CHUNK_BYTES, Store

_UNADMITTED_SECONDS = 3600  # a large instance is written before its job, and expires if the job is never admitted
_FOREVER_SECONDS = 10**9  # about 32 years: replaces that expiry once the job is admitted
_MAX_MEMORY_FRACTION = 0.8  # new jobs may fill this fraction of Redis's `maxmemory`
_MEMORY_CHECK_SECONDS = 1.0  # how long a reading of Redis's memory use is reused
_JOB_BYTES = 10_000  # reserved for a job's outcomes, on top of twice its packed size for its input and solutions

# Stores a chunk of an instance before its job is admitted. ARGV: the job's id, the chunk's number, and the chunk.
_WRITE_CHUNK = f"""
local id = ARGV[1]
redis.call('HSET', {INSTANCE}, ARGV[2], ARGV[3])
return redis.call('EXPIRE', {INSTANCE}, {_UNADMITTED_SECONDS})
"""

# Stores and queues a request's jobs. Returns 'admitted', 'full', or the idempotency record of an earlier request.
# KEYS: 1 the owner's pending jobs, 2 the owner's listed jobs, 3 the idempotency record, 4 the batch.
# ARGV: the owner, the limit on the owner's pending jobs, the idempotency record or '', the `BatchSpec` or '', and the
# number of jobs. Then for each job its id, its lane, its creation time, its `Spec`, its `Views` or '', and its packed
# instance, or '' if that is stored already.
_ADMIT = f"""{ARG}{QUEUEING}
local owner, limit, record, batch, count = arg(), tonumber(arg()), arg(), arg(), tonumber(arg())
local earlier = record ~= '' and redis.call('GET', KEYS[3])
if earlier then return earlier end
if redis.call('ZCARD', KEYS[1]) + count > limit then return 'full' end
if record ~= '' then redis.call('SET', KEYS[3], record) end
if batch ~= '' then redis.call('SET', KEYS[4], batch) end
for _ = 1, count do
  local id, lane, created, spec, views, packed = arg(), arg(), arg(), arg(), arg(), arg()
  redis.call('HSET', {JOB}, 'spec', spec)
  if views ~= '' then redis.call('HSET', {SOLUTIONS}, '{keys.VIEWS}', views) end
  if packed ~= '' then
    redis.call('HSET', {INSTANCE}, '0', packed)
  else
    redis.call('EXPIRE', {INSTANCE}, {_FOREVER_SECONDS})
  end
  if batch ~= '' then redis.call('ZADD', KEYS[4] .. '{keys.OPEN}', 0, id) end
  for _, index in ipairs({{KEYS[1], KEYS[2], '{keys.PENDING}'}}) do redis.call('ZADD', index, created, id) end
  enqueue(lane, owner, id, created)
end
return 'admitted'
"""


class QueueFullError(Exception):
    """The owner has reached the limit on unfinished jobs, or Redis has too little memory left."""


class ReusedKeyError(Exception):
    """An idempotency key was reused with a different request."""


@dataclass(frozen=True)
class IdempotencyRecord:
    """Digests of an idempotency key and of the request that came with it."""

    key: str
    request: str


class Admission:
    def __init__(self, store: Store, settings: ServerSettings) -> None:
        self._store, self._settings = store, settings
        self._last_timestamp, self._free_bytes, self._memory_checked_at = 0.0, math.inf, -math.inf

    async def earlier(self, owner: str, idempotency: IdempotencyRecord | None) -> str | None:
        """Return the id of the job or batch that an earlier request with this idempotency key created, or None."""
        if idempotency is None:
            return None
        async with self._store.redis() as redis:
            record = await redis.get(keys.idempotency(owner, idempotency.key))
        return _earlier_id(record.decode(), idempotency) if record else None

    async def admit(
        self, owner: str, submissions: Sequence[Submission], idempotency: IdempotencyRecord | None, as_batch: bool
    ) -> tuple[str, list[JobState]]:
        """Store and queue the jobs. Returns the id of the job or batch, and the new jobs.

        For a repeated request it returns the earlier id and an empty list.
        """
        size = sum(len(submission.packed) for submission in submissions)
        await self.reserve(2 * size + _JOB_BYTES * len(submissions))
        ids = [secrets.token_hex(16) for _ in submissions]
        created_id = secrets.token_hex(16) if as_batch else ids[0]
        idempotency_key = keys.idempotency(owner, idempotency.key if idempotency else "")
        companions = [keys.batch(created_id)] * as_batch + [idempotency_key] * bool(idempotency)
        shared_fields = {"owner": owner, "keep_seconds": self._settings.keep_seconds, "companions": companions}
        jobs = [
            JobState(job_id, spec.model_copy(update=shared_fields | {"created": self._timestamp()}))
            for job_id, (spec, _, _) in zip(ids, submissions, strict=True)
        ]
        script_keys = [keys.pending(owner), keys.listed(owner), idempotency_key, keys.batch(created_id)]
        record = f"1 {idempotency.request} {created_id}" if idempotency else ""
        batch = BatchSpec(owner=owner, jobs=ids).model_dump_json() if as_batch else ""
        script_args: list[str | bytes] = [owner, str(self._settings.max_queued), record, batch, str(len(jobs))]
        for job, (_, packed, views) in zip(jobs, submissions, strict=True):
            script_args += [job.id, str(job.lane), repr(job.spec.created), job.spec.model_dump_json()]
            script_args += [views.model_dump_json() if views else "", packed if size < CHUNK_BYTES else ""]
        if size >= CHUNK_BYTES:
            await self._write_instances(ids, submissions)
        async with self._store.redis() as redis:
            answer = (await redis.eval(_ADMIT, len(script_keys), *script_keys, *script_args)).decode()
            if answer != "admitted":
                await redis.delete(*map(keys.instance, ids))
        if answer == "full":
            raise QueueFullError(
                f"the queue is full: each API key may have {self._settings.max_queued:,} unfinished jobs (--max-queued)"
            )
        if answer != "admitted":
            assert idempotency is not None
            return _earlier_id(answer, idempotency), []
        return created_id, jobs

    async def _write_instances(self, ids: Sequence[str], submissions: Sequence[Submission]) -> None:
        writes: list[ScriptCall] = []
        buffered = 0
        for job_id, (_, packed, _) in zip(ids, submissions, strict=True):
            for chunk, start in enumerate(range(0, len(packed), CHUNK_BYTES)):
                writes.append((_WRITE_CHUNK, 0, job_id, str(chunk), piece := packed[start : start + CHUNK_BYTES]))
                if (buffered := buffered + len(piece)) >= CHUNK_BYTES:
                    await self._store.write(writes)
                    writes, buffered = [], 0
        await self._store.write(writes)

    async def reserve(self, size: int) -> None:
        """Reserve `size` bytes of Redis's memory, or raise QueueFullError.

        The rest of its `maxmemory` is kept for the answers of the jobs that it already has.
        """
        if time.monotonic() > self._memory_checked_at + _MEMORY_CHECK_SECONDS:
            async with self._store.redis() as redis:
                memory = await redis.info("memory") if hasattr(redis, "info") else {}
            max_memory, self._memory_checked_at = memory.get("maxmemory"), time.monotonic()
            self._free_bytes = _MAX_MEMORY_FRACTION * max_memory - memory["used_memory"] if max_memory else math.inf
        if size > self._free_bytes:
            raise QueueFullError("the queue is full: Redis has no room for this input below its maxmemory")
        self._free_bytes -= size

    def _timestamp(self) -> float:
        """Return the Unix time, made strictly increasing so that it can serve as a pagination cursor."""
        self._last_timestamp = round(max(time.time(), self._last_timestamp + 1e-6), 6)
        return self._last_timestamp


def _earlier_id(record: str, idempotency: IdempotencyRecord) -> str:
    """Return the id in a stored idempotency record. Raises ReusedKeyError if it is for a different request."""
    _version, request, created_id = record.split()
    if request != idempotency.request:
        raise ReusedKeyError("Idempotency-Key: it was already used with a different request")
    return created_id
