"""The Lua scripts that change a stored job atomically, and functions that build the calls to them.

Each is safe to repeat, and runs even when Redis is above its `maxmemory`. `Store.write` runs the calls.
"""

import time
from collections.abc import Collection
from typing import NamedTuple

from greedyq.service.jobs.records import Outcome
from greedyq.service.jobs.state import QUEUE_OF, JobState, Lane
from greedyq.service.schemas.responses import JobStatus
from greedyq.service.storage import keys
from greedyq.service.storage.counters import increments
from greedyq.service.storage.lua import ARG, EVEN_IF_FULL, INSTANCE, JOB, LEASES, QUEUEING, SOLUTIONS, name

ScriptCall = tuple[str | bytes | int, ...]  # the arguments of EVAL: the script, the number of keys, and ARGV


class Record(NamedTuple):
    """A step's outcome, to be stored with its solution."""

    outcome: Outcome
    solution: str  # a `Solution` as JSON, or empty if there is none
    final: bool  # false for an interim answer


# The start of every script. It returns -1 if the job has ended or was deleted, so that nothing is written to it.
# Otherwise it stores the records, except those of a step that already has a final outcome.
# ARGV: the job's id, its owner, the Unix time and the number of records. Then for each record the step, the prefix
# "outcome:" or "interim:", the `Outcome`, and the `Solution` or ''. The lists of ARGV below continue from there.
_START = f"""{ARG}{QUEUEING}
local id, owner, time = arg(), arg(), arg()
if redis.call('EXISTS', {JOB}) == 0 or redis.call('HEXISTS', {JOB}, 'status') == 1 then return -1 end
{EVEN_IF_FULL}
for _ = 1, tonumber(arg()) do
  local step, prefix, outcome, solution = arg(), arg(), arg(), arg()
  if redis.call('HEXISTS', {JOB}, 'outcome:' .. step) == 0 then
    if prefix == 'outcome:' then
      redis.call('HSET', {JOB}, prefix .. step, outcome, 'step_started', time)
    else
      redis.call('HSET', {JOB}, prefix .. step, outcome)
    end
    if solution ~= '' then redis.call('HSET', {SOLUTIONS}, step, solution) end
  end
end
"""
_ANNOUNCE = f"return redis.call('PUBLISH', '{keys.CHANGES}', id)"

# Takes the job off one lane and queues it on another, unless a worker holds it there.
# ARGV: the lane that it leaves or '', its next lane, and its creation time.
_QUEUE = f"""{_START}
local left, lane = arg(), arg()
if left ~= '' then
  redis.call('HDEL', {JOB}, 'holder:' .. left)
  dequeue(left, owner, id)
end
if not redis.call('ZSCORE', {LEASES}, id) then enqueue(lane, owner, id, arg()) end
return left == '' and 0 or redis.call('PUBLISH', '{keys.CHANGES}', id)
"""

_ASK_TO_STOP = f"{_START} return redis.call('HSET', {JOB}, 'cancelled', 1)"

# Ends the job: sets its status, deletes its instance, starts its expiry, updates the counters and publishes the end.
# ARGV: the status, the reason, the seconds to keep the job, and the Unix time of its expiry. Then the lanes that it may
# be on and the spec's `companions`, each as a count and the items. Then pairs of a counter's field and its increment.
# The companions start to expire when the batch has no unfinished job left. Outside a batch, they start at once.
_CLOSE = f"""{_START}
local status, reason, keep_seconds, expiry = arg(), arg(), arg(), arg()
redis.call('HSET', {JOB}, 'status', status, 'reason', reason)
redis.call('DEL', {INSTANCE})
redis.call('ZREM', {name(keys.pending("{owner}"))}, id)
redis.call('ZREM', '{keys.PENDING}', id)
redis.call('ZADD', '{keys.EXPIRING}', expiry, owner .. ':' .. id)
redis.call('EXPIRE', {JOB}, keep_seconds)
redis.call('EXPIRE', {SOLUTIONS}, keep_seconds)
for _ = 1, tonumber(arg()) do dequeue(arg(), owner, id) end
local companions = {{}}
for i = 1, tonumber(arg()) do companions[i] = arg() end
if companions[1] then
  local siblings = companions[1] .. '{keys.OPEN}'
  redis.call('ZREM', siblings, id)
  if redis.call('ZCARD', siblings) == 0 then
    for _, key in ipairs(companions) do redis.call('EXPIRE', key, keep_seconds) end
  end
end
for field in arg do redis.call('HINCRBY', '{keys.COUNTERS}', field, arg()) end
return redis.call('PUBLISH', '{keys.CHANGES}', '!' .. id)
"""


def save(job: JobState, records: Collection[Record]) -> ScriptCall:
    """Store the records of a running job, and wake its event streams."""
    return _call(_START + _ANNOUNCE, job, records)


def queue(job: JobState, left: Lane | None = None, records: Collection[Record] = ()) -> ScriptCall:
    """Queue the job on its next lane. A worker that hands it on gives its own lane as `left`."""
    return _call(_QUEUE, job, records, left or "", job.lane, job.spec.created)


def give_back(job: JobState, lane: Lane) -> ScriptCall:
    """Let a claimed job wait on its lane again, without counting a lost worker."""
    return _call(_QUEUE, job, (), lane, lane, job.spec.created)


def ask_to_stop(job: JobState) -> ScriptCall:
    return _call(_ASK_TO_STOP, job, ())


def close(
    job: JobState, status: JobStatus, reason: str = "", lane: Lane | None = None, records: Collection[Record] = ()
) -> ScriptCall:
    """End the job, start its expiry and wake the clients that wait for it. Give the job's lane if it is known."""
    spec, counts = job.spec, [word for pair in increments(job, status).items() for word in pair]
    lanes, expiry = [lane] if lane else list(QUEUE_OF), time.time() + spec.keep_seconds
    lists = len(lanes), *lanes, len(spec.companions), *spec.companions
    return _call(_CLOSE, job, records, status, reason, spec.keep_seconds, expiry, *lists, *counts)


def _call(script: str, job: JobState, records: Collection[Record], *values: object) -> ScriptCall:
    stored = (
        value
        for outcome, solution, final in records
        for value in (outcome.solver, "outcome:" if final else "interim:", outcome.model_dump_json(), solution)
    )
    return script, 0, job.id, job.spec.owner, str(time.time()), str(len(records)), *stored, *map(str, values)
