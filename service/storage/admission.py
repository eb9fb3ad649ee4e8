"""Admits a request's jobs: all or none of them, only once for an idempotency key, and only if there is room."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass

from greedyq.service.jobs.records import BatchSpec, Submission
from greedyq.service.jobs.state import JobState
from greedyq.service.runtime.settings import ServerSettings
from greedyq.service.storage import keys, scripts
from greedyq.service.storage.lua import ARG, INSTANCE, JOB, NOW, QUEUEING, SOLUTIONS
from greedyq.service.storage.quota import CHARGING, QueueFullError, Quota, raise_if_refused
from greedyq.service.storage.scripts import ScriptCall
from greedyq.service.storage.store import CHUNK_BYTES, Store

_JOB_BYTES = 10_000  # reserved for a job's outcomes and its entries in the indexes
_PIPELINED_BYTES = 2**16  # a larger request would delay the others in its pipeline

# Stores a chunk of a large instance before its job is admitted. ARGV: the job's id, the chunk's number, and the chunk.
# The instance gets no expiry, because an eviction policy such as `volatile-lru` would then be free to evict it.
_WRITE_CHUNK = f"""{NOW}
local id = ARGV[1]
redis.call('ZADD', '{keys.UNADMITTED}', now, id)
return redis.call('HSET', {INSTANCE}, ARGV[2], ARGV[3])
"""

# Stores and queues a request's jobs. Returns 'admitted', 'full', a `refusal`, or an earlier idempotency record.
# KEYS: 1 the owner's pending jobs, 2 the owner's listed jobs, 3 the idempotency record, 4 the batch.
# ARGV: the owner, the limit on the owner's pending jobs, the idempotency record or '', the `BatchSpec` or '', the
# number of jobs, their bytes and a `Room`. Then for each job its id, its lane, its creation time, its `Spec`, its
# `Views` or '', its packed instance or '' if that is stored already, its bytes, and how many of them are reserved.
_ADMIT = f"""{ARG}{QUEUEING}{CHARGING}
local owner, limit, record, batch, count = arg(), tonumber(arg()), arg(), arg(), tonumber(arg())
local earlier = record ~= '' and redis.call('GET', KEYS[3])
if earlier then return earlier end
if redis.call('ZCARD', KEYS[1]) + count > limit then return 'full' end
local refused = refusal(owner, tonumber(arg()), arg(), arg())
if refused then return refused end
if record ~= '' then redis.call('SET', KEYS[3], record) end
if batch ~= '' then redis.call('SET', KEYS[4], batch) end
for _ = 1, count do
  local id, lane, created, spec, views, packed = arg(), arg(), arg(), arg(), arg(), arg()
  redis.call('HSET', {JOB}, 'spec', spec)
  if views ~= '' then
    redis.call('HSET', {SOLUTIONS}, '{keys.VIEWS}', views)
    redis.call('HSET', {JOB}, 'bytes:{keys.VIEWS}', #views)
  end
  if packed ~= '' then
    redis.call('HSET', {INSTANCE}, '0', packed)
  else
    redis.call('ZREM', '{keys.UNADMITTED}', id)
  end
  charge(owner, id, tonumber(arg()), tonumber(arg()))
  if batch ~= '' then redis.call('ZADD', KEYS[4] .. '{keys.OPEN}', 0, id) end
  for _, index in ipairs({{KEYS[1], KEYS[2], '{keys.PENDING}'}}) do redis.call('ZADD', index, created, id) end
  enqueue(lane, owner, id, created)
end
return 'admitted'
"""


class ReusedKeyError(Exception):
    """An idempotency key was reused with a different request."""


@dataclass(frozen=True)
class IdempotencyRecord:
    """Digests of an idempotency key and of the request that came with it."""

    key: str
    request: asyncio.Task[str]  # it takes long for a large body, so it is computed while that is parsed


@dataclass(frozen=True)
class _NewJob:
    """A job in the form in which it is stored."""

    state: JobState
    spec: bytes
    views: bytes
    packed: bytes

    @property
    def written_bytes(self) -> int:
        return len(self.spec) + len(self.views) + len(self.packed)

    @property
    def reserved_bytes(self) -> int:
        return self.state.spec.answer_bytes + _JOB_BYTES

    @property
    def size(self) -> int:
        return self.written_bytes + self.reserved_bytes

    def arguments(self, with_instance: bool) -> list[str | bytes]:
        """The job's part of the ARGV of `_ADMIT`."""
        state = self.state
        stored = self.spec, self.views, self.packed if with_instance else b""
        return [state.id, str(state.lane), repr(state.spec.created), *stored, str(self.size), str(self.reserved_bytes)]


class Admission:
    def __init__(self, store: Store, quota: Quota, settings: ServerSettings) -> None:
        self._store = store
        self._quota = quota
        self._settings = settings
        self._last_timestamp = 0.0

    async def earlier(self, owner: str, idempotency: IdempotencyRecord | None) -> str | None:
        """Return the id of the job or batch that an earlier request with this idempotency key created, or None."""
        if idempotency is None:
            return None
        async with self._store.redis() as redis:
            record = await redis.get(keys.idempotency(owner, idempotency.key))
        return await _earlier_id(record.decode(), idempotency) if record else None

    async def admit(
        self, owner: str, submissions: Sequence[Submission], idempotency: IdempotencyRecord | None, as_batch: bool
    ) -> tuple[str, list[JobState]]:
        """Store and queue the jobs. Returns the id of the job or batch, and the new jobs.

        For a repeated request it returns the earlier id and an empty list.
        """
        ids = [keys.new_id() for _ in submissions]
        created_id = keys.new_id() if as_batch else ids[0]
        idempotency_key = keys.idempotency(owner, idempotency.key if idempotency else "")
        linked_keys = []
        batch = ""
        record = ""
        if as_batch:
            linked_keys.append(keys.batch(created_id))
            batch = BatchSpec(owner=owner, jobs=ids).model_dump_json()
        if idempotency:
            linked_keys.append(idempotency_key)
            record = f"1 {await idempotency.request} {created_id}"
        jobs = [self._new_job(*pair, owner, linked_keys) for pair in zip(ids, submissions, strict=True)]

        size = sum(job.size for job in jobs)
        written_bytes = sum(job.written_bytes for job in jobs)
        is_large = sum(len(job.packed) for job in jobs) >= CHUNK_BYTES
        room = await self._quota.room(size)
        if is_large:
            await self._quota.require(owner, size, room)
            self._quota.count_written(written_bytes)
            await self._write_instances(jobs)

        script_keys = [keys.pending(owner), keys.listed(owner), idempotency_key, keys.batch(created_id)]
        arguments: list[str | bytes] = [owner, str(self._settings.max_queued), record, batch, str(len(jobs))]
        arguments += [str(size), *room]
        for job in jobs:
            arguments += job.arguments(with_instance=not is_large)
        call = _ADMIT, len(script_keys), *script_keys, *arguments
        if written_bytes <= _PIPELINED_BYTES:
            answer = (await self._store.pipelined(("eval", *call)))[0].decode()
        else:
            async with self._store.redis() as redis:
                answer = (await redis.eval(*call)).decode()
        if answer == "admitted":
            if not is_large:
                self._quota.count_written(written_bytes)
            return created_id, [job.state for job in jobs]

        if is_large:
            await self._store.write([scripts.forget(job_id, [owner]) for job_id in ids])
        raise_if_refused(answer)
        if answer == "full":
            raise QueueFullError(
                f"the queue is full: each API key may have {self._settings.max_queued:,} unfinished jobs (--max-queued)"
            )
        assert idempotency is not None
        return await _earlier_id(answer, idempotency), []

    def _new_job(self, job_id: str, submission: Submission, owner: str, linked_keys: list[str]) -> _NewJob:
        admitted = {
            "owner": owner,
            "keep_seconds": self._settings.keep_seconds,
            "linked_keys": linked_keys,
            "created": self._timestamp(),
        }
        spec = submission.spec.model_copy(update=admitted)
        views = submission.views.model_dump_json() if submission.views else ""
        return _NewJob(JobState.of(job_id, spec), spec.model_dump_json().encode(), views.encode(), submission.packed)

    async def _write_instances(self, jobs: Sequence[_NewJob]) -> None:
        writes: list[ScriptCall] = []
        buffered = 0
        for job in jobs:
            for number, start in enumerate(range(0, len(job.packed), CHUNK_BYTES)):
                chunk = job.packed[start : start + CHUNK_BYTES]
                writes.append((_WRITE_CHUNK, 0, job.state.id, str(number), chunk))
                buffered += len(chunk)
                if buffered >= CHUNK_BYTES:
                    await self._store.write(writes)
                    writes = []
                    buffered = 0
        await self._store.write(writes)

    def _timestamp(self) -> float:
        """Return the Unix time, made strictly increasing so that it can serve as a pagination cursor."""
        self._last_timestamp = round(max(time.time(), self._last_timestamp + 1e-6), 6)
        return self._last_timestamp


async def _earlier_id(record: str, idempotency: IdempotencyRecord) -> str:
    """Return the id in a stored idempotency record. Raises ReusedKeyError if it is for a different request."""
    _version, request, created_id = record.split()
    if request != await idempotency.request:
        raise ReusedKeyError("Idempotency-Key: it was already used with a different request")
    return created_id
