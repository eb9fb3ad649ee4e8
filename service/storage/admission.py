"""Admits a request's jobs: all or none of them, only once for an idempotency key, and only if the queue has room."""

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

_UNADMITTED_SECONDS = 3600  # an instance is written before its job, and expires if the job is never admitted
_FOREVER_SECONDS = 10**9  # about 32 years: replaces that expiry once the job is admitted
_MAX_MEMORY_FRACTION = 0.8  # new jobs may fill this fraction of Redis's `maxmemory`
_MEMORY_CHECK_SECONDS = 1.0  # how long a reading of Redis's memory use is reused
_JOB_BYTES = 10_000  # reserved for a job's outcomes, on top of twice its packed size for its input and solutions

# Stores a request's jobs atomically. Returns 'admitted', 'full', or the idempotency record of an earlier request.
# KEYS: 1 the owner's pending jobs, 2 the owner's listed jobs, 3 the idempotency record, 4 the batch.
#       Then three for each job: its hash, its instance and its solutions.
# ARGV: 1 the limit on the owner's pending jobs, 2 the idempotency record or '', 3 the `BatchSpec` or ''.
#       Then four for each job: its id, its creation time, its `Spec`, and its `Views` or ''.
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
  redis.call('EXPIRE', KEYS[3 * job + 3], {_FOREVER_SECONDS})
  if ARGV[3] ~= '' then redis.call('ZADD', KEYS[4] .. '{keys.OPEN}', 0, id) end
  for _, index in ipairs({{KEYS[1], KEYS[2], '{keys.PENDING}'}}) do redis.call('ZADD', index, created, id) end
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
        await self._reserve(sum(2 * len(submission.packed) + _JOB_BYTES for submission in submissions))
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
        script_args = [str(self._settings.max_queued), f"1 {idempotency.request} {created_id}" if idempotency else ""]
        script_args.append(BatchSpec(owner=owner, jobs=ids).model_dump_json() if as_batch else "")
        async with self._store.redis() as redis:
            writes, buffered = redis.pipeline(), 0
            for job, (_, packed, views) in zip(jobs, submissions, strict=True):
                script_keys += [keys.job(job.id), keys.instance(job.id), keys.solutions(job.id)]
                script_args += [
                    job.id,
                    repr(job.spec.created),
                    job.spec.model_dump_json(),
                    views.model_dump_json() if views else "",
                ]
                for chunk, start in enumerate(range(0, len(packed), CHUNK_BYTES)):
                    writes.hset(keys.instance(job.id), str(chunk), piece := packed[start : start + CHUNK_BYTES])
                    writes.expire(keys.instance(job.id), _UNADMITTED_SECONDS)
                    if (buffered := buffered + len(piece)) >= CHUNK_BYTES:
                        await writes.execute()
                        writes, buffered = redis.pipeline(), 0
            writes.eval(_ADMIT, len(script_keys), *script_keys, *script_args)
            answer = (await writes.execute())[-1].decode()
            if answer != "admitted":
                await redis.delete(*map(keys.instance, ids))
        if answer == "full":
            raise QueueFullError(
                f"the queue is full: each API key may have {self._settings.max_queued:,} unfinished jobs (--max-queued)"
            )
        if answer != "admitted":
            assert idempotency is not None
            return _earlier_id(answer, idempotency), []
        with contextlib.suppress(*OUTAGE_ERRORS):  # the jobs are stored, so `clean_up` will queue them later
            for job in jobs:
                await self._store.enqueue(job)
        return created_id, jobs

    async def _reserve(self, size: int) -> None:
        """Reserve `size` bytes of Redis's memory, or raise QueueFullError.

        At its `maxmemory`, Redis rejects the workers' writes too, and then no job could end and free memory.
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
