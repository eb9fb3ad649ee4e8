"""The Lua scripts that change a stored job atomically, and functions that build the calls to them.

Each is safe to repeat, and runs even when Redis is above its `maxmemory`. `Store.write` runs the calls.
"""

import time
from collections.abc import Collection
from typing import NamedTuple

from greedyq.service.jobs.records import Outcome
from greedyq.service.jobs.state import QUEUE_OF, JobState
from greedyq.service.schemas.responses import JobStatus
from greedyq.service.storage import keys
from greedyq.service.storage.counters import increments
from greedyq.service.storage.lua import ARG, EVEN_IF_FULL, INSTANCE, JOB, LEASES, QUEUEING, SOLUTIONS, name
from greedyq.service.storage.quota import CHARGING

ScriptCall = tuple[str | bytes | int, ...]  # the arguments of EVAL: the script, the number of keys, and ARGV


class Record(NamedTuple):
    """A step's outcome, to be stored with its solution."""

    outcome: Outcome
    solution: str  # a `Solution` as JSON, or empty if there is none
    final: bool  # false for an interim answer


# The start of every script that changes a job. It writes nothing, and returns -1, if the job has ended or was deleted,
# or if the writer's lease has passed to another claim. Otherwise it stores the records, except those of a step that
# already has a final outcome.
# ARGV: the job's id, its owner, the Unix time, a worker's `Lease` or else '' twice, and the number of records. Then for
# each record the step, the prefix "outcome:" or "interim:", the `Outcome`, and the `Solution` or ''. The lists of ARGV
# below continue from there.
_START = f"""{ARG}{QUEUEING}
local id, owner, time, held_lane, holder = arg(), arg(), arg(), arg(), arg()
if redis.call('EXISTS', {JOB}) == 0 or redis.call('HEXISTS', {JOB}, 'status') == 1 then return -1 end
if holder ~= '' and redis.call('HGET', {JOB}, 'holder:' .. held_lane) ~= holder then return -1 end
{EVEN_IF_FULL}
for _ = 1, tonumber(arg()) do
  local step, prefix, outcome, solution = arg(), arg(), arg(), arg()
  if redis.call('HEXISTS', {JOB}, 'outcome:' .. step) == 0 then
    if prefix == 'outcome:' then
      redis.call('HSET', {JOB}, prefix .. step, outcome, 'step_started', time)
    else
      redis.call('HSET', {JOB}, prefix .. step, outcome)
    end
    if solution ~= '' then
      redis.call('HSET', {SOLUTIONS}, step, solution)
      redis.call('HSET', {JOB}, 'bytes:' .. step, #solution)
    end
  end
end
"""
_SAVE = f"""{_START}
redis.call('HDEL', {JOB}, 'prefetched')
return redis.call('PUBLISH', '{keys.CHANGES}', id)
"""

# Ends the writer's lease, and queues the job on a lane, unless a worker holds it there.
# ARGV: its next lane, and its creation time.
_QUEUE = f"""{_START}
local lane = arg()
if holder ~= '' then
  redis.call('HDEL', {JOB}, 'holder:' .. held_lane, 'prefetched')
  dequeue(held_lane, owner, id)
end
if not redis.call('ZSCORE', {LEASES}, id) then enqueue(lane, owner, id, arg()) end
return holder == '' and 0 or redis.call('PUBLISH', '{keys.CHANGES}', id)
"""

_ASK_TO_STOP = f"{_START} return redis.call('HSET', {JOB}, 'cancelled', 1)"

# Ends the job: sets its status, deletes its instance, charges what is left, starts its expiry, updates the counters and
# publishes the end.
# ARGV: the status, the reason, the seconds to keep the job, and the Unix time of its expiry. Then the lanes that it may
# be on and the spec's `linked_keys`, each as a count and the items. Then pairs of a counter's field and its increment.
# The linked keys start to expire when the batch has no unfinished job left. Outside a batch, they start at once.
_CLOSE = f"""{_START}{CHARGING}
local status, reason, keep_seconds, expiry = arg(), arg(), arg(), arg()
redis.call('HSET', {JOB}, 'status', status, 'reason', reason)
redis.call('DEL', {INSTANCE})
local fields = redis.call('HGETALL', {JOB})
local size = 0
for i = 1, #fields, 2 do
  size = size + #fields[i] + #fields[i + 1]
  if string.find(fields[i], '^bytes:') then size = size + tonumber(fields[i + 1]) end
end
charge(owner, id, size, 0)
redis.call('ZREM', {name(keys.pending("{owner}"))}, id)
redis.call('ZREM', '{keys.PENDING}', id)
redis.call('ZADD', '{keys.EXPIRING}', expiry, owner .. ':' .. id)
redis.call('EXPIRE', {JOB}, keep_seconds)
redis.call('EXPIRE', {SOLUTIONS}, keep_seconds)
for _ = 1, tonumber(arg()) do dequeue(arg(), owner, id) end
local linked_keys = {{}}
for i = 1, tonumber(arg()) do linked_keys[i] = arg() end
if linked_keys[1] then
  local siblings = linked_keys[1] .. '{keys.OPEN}'
  redis.call('ZREM', siblings, id)
  if redis.call('ZCARD', siblings) == 0 then
    for _, key in ipairs(linked_keys) do redis.call('EXPIRE', key, keep_seconds) end
  end
end
for field in arg do redis.call('HINCRBY', '{keys.COUNTERS}', field, arg()) end
return redis.call('PUBLISH', '{keys.CHANGES}', '!' .. id)
"""

# Removes what is left of a job whose hash is gone, and returns -1 if the hash is still there.
# ARGV: the job's id, and the owners that it may have had. Its charge names one more.
_FORGET = f"""{ARG}{CHARGING}
local id = arg()
if redis.call('EXISTS', {JOB}) == 1 then return -1 end
redis.call('DEL', {SOLUTIONS}, {INSTANCE})
redis.call('ZREM', '{keys.PENDING}', id)
redis.call('ZREM', '{keys.UNADMITTED}', id)
local function unlist(owner)
  redis.call('ZREM', {name(keys.pending("{owner}"))}, id)
  redis.call('ZREM', {name(keys.listed("{owner}"))}, id)
  redis.call('ZREM', '{keys.EXPIRING}', owner .. ':' .. id)
end
for owner in arg do unlist(owner) end
local charged_owner = string.match(redis.call('HGET', '{keys.CHARGES}', id) or '', '^%d+ %d+ (.*)')
if charged_owner then
  unlist(charged_owner)
  charge(charged_owner, id, 0, 0)
end
return redis.call('PUBLISH', '{keys.CHANGES}', '!' .. id)
"""

_DELETE_KEYS = "for _, key in ipairs(KEYS) do redis.call('DEL', key) end"


def save(job: JobState, records: Collection[Record]) -> ScriptCall:
    """Store the records of a running job, and wake its event streams."""
    return _call(_SAVE, job, records)


def queue(job: JobState, records: Collection[Record] = ()) -> ScriptCall:
    """Queue the job on its next lane. If the job came from a claim, this ends the lease."""
    return _call(_QUEUE, job, records, job.lane, job.spec.created)


def ask_to_stop(job: JobState) -> ScriptCall:
    return _call(_ASK_TO_STOP, job, ())


def close(job: JobState, status: JobStatus, reason: str = "", records: Collection[Record] = ()) -> ScriptCall:
    """End the job, start its expiry and wake the clients that wait for it."""
    spec = job.spec
    counts = [word for pair in increments(job, status).items() for word in pair]
    lanes = [job.lease.lane] if job.lease else list(QUEUE_OF)
    expiry = time.time() + spec.keep_seconds
    lists = len(lanes), *lanes, len(spec.linked_keys), *spec.linked_keys
    return _call(_CLOSE, job, records, status, reason, spec.keep_seconds, expiry, *lists, *counts)


def delete(job: JobState) -> ScriptCall:
    """Delete the job's hash and forget the job, in one step."""
    deleted = [keys.job(job.id)]
    if job.spec.name is None:  # in a batch, the batch owns them
        deleted += job.spec.linked_keys
    return f"{_DELETE_KEYS} {_FORGET}", len(deleted), *deleted, job.id, job.spec.owner


def forget(job_id: str, owners: Collection[str]) -> ScriptCall:
    """If the job has expired, was evicted or was never admitted, remove its other keys, its entries and its charge."""
    return _FORGET, 0, job_id, *owners


def delete_keys(*names: str) -> ScriptCall:
    return f"{_DELETE_KEYS} return 0", len(names), *names


def _call(script: str, job: JobState, records: Collection[Record], *values: object) -> ScriptCall:
    head = job.id, job.spec.owner, str(time.time()), *(job.lease or ("", "")), str(len(records))
    stored = (
        value
        for outcome, solution, final in records
        for value in (outcome.solver, "outcome:" if final else "interim:", outcome.model_dump_json(), solution)
    )
    return script, 0, *head, *stored, *map(str, values)
