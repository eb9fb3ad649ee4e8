"""Each change to a stored job, as one atomic script with its arguments."""

import time

from greedyq.service.jobs.records import Outcome
from greedyq.service.jobs.state import JobState, Lane
from greedyq.service.schemas.responses import JobStatus
from greedyq.service.storage import keys
from greedyq.service.storage.counters import increments

ScriptCall = tuple[str | int, ...]  # as EVAL takes it

# Nothing is written to a job that has ended or was deleted. KEYS[1] is the job, and ARGV[1] its id.
_IF_OPEN = """
if redis.call('EXISTS', KEYS[1]) == 0 or redis.call('HEXISTS', KEYS[1], 'status') == 1 then return -1 end
"""
_CLAIM = f"""{_IF_OPEN}
local holder = redis.call('HGET', KEYS[1], ARGV[3])
redis.call('HSET', KEYS[1], ARGV[3], ARGV[2])
return redis.call('HINCRBY', KEYS[1], 'lost', (holder and holder ~= ARGV[2]) and 1 or 0)
"""
_RECORD = f"""{_IF_OPEN}
if redis.call('HEXISTS', KEYS[1], 'outcome:' .. ARGV[2]) == 1 then return 0 end
redis.call('HSET', KEYS[1], ARGV[3] .. ARGV[2], ARGV[4])
if ARGV[5] ~= '' then redis.call('HSET', KEYS[2], ARGV[2], ARGV[5]) end
return 1
"""
_ANNOUNCE = f"return redis.call('PUBLISH', '{keys.CHANGES}', ARGV[1])"
_RELEASE = f"""{_IF_OPEN}
redis.call('HDEL', KEYS[1], ARGV[2])
return redis.call('PUBLISH', '{keys.CHANGES}', ARGV[1])
"""
_CANCEL = f"""{_IF_OPEN}
return redis.call('HSET', KEYS[1], 'cancelled', 1)
"""
_CLOSE = f"""{_IF_OPEN}
redis.call('HSET', KEYS[1], 'status', ARGV[2], 'reason', ARGV[3])
redis.call('DEL', KEYS[2])
redis.call('ZREM', KEYS[3], ARGV[1])
redis.call('ZREM', '{keys.PENDING}', ARGV[1])
redis.call('ZADD', '{keys.EXPIRING}', ARGV[5], ARGV[6])
redis.call('EXPIRE', KEYS[1], ARGV[4])
redis.call('EXPIRE', KEYS[4], ARGV[4])
if #KEYS > 4 then
  local siblings = KEYS[5] .. '{keys.OPEN}'
  redis.call('ZREM', siblings, ARGV[1])
  if redis.call('ZCARD', siblings) == 0 then
    for i = 5, #KEYS do redis.call('EXPIRE', KEYS[i], ARGV[4]) end
  end
end
for i = 7, #ARGV, 2 do redis.call('HINCRBY', '{keys.COUNTERS}', ARGV[i], ARGV[i + 1]) end
return redis.call('PUBLISH', '{keys.CHANGES}', '!' .. ARGV[1])
"""


def claim(job_id: str, lane: Lane, holder: str) -> ScriptCall:
    return _call(_CLAIM, job_id, [], holder, f"holder:{lane}")


def record(job_id: str, outcome: Outcome, solution: str, final: bool) -> ScriptCall:
    values = outcome.solver, "outcome:" if final else "interim:", outcome.model_dump_json(), solution
    return _call(_RECORD, job_id, [keys.solutions(job_id)], *values)


def announce(job_id: str) -> ScriptCall:
    """Wake the job's event streams."""
    return _call(_ANNOUNCE, job_id, [])


def release(job_id: str, lane: Lane) -> ScriptCall:
    return _call(_RELEASE, job_id, [], f"holder:{lane}")


def ask_to_stop(job_id: str) -> ScriptCall:
    return _call(_CANCEL, job_id, [])


def close(job: JobState, status: JobStatus, reason: str = "") -> ScriptCall:
    """End the job, start its expiry and wake whoever waits for it."""
    spec, counts = job.spec, [word for pair in increments(job, status).items() for word in pair]
    others = [keys.instance(job.id), keys.pending(spec.owner), keys.solutions(job.id), *spec.companions]
    expiry = spec.keep_seconds, time.time() + spec.keep_seconds, f"{spec.owner}:{job.id}"
    return _call(_CLOSE, job.id, others, status, reason, *expiry, *counts)


def _call(script: str, job_id: str, others: list[str], *values: object) -> ScriptCall:
    return script, 1 + len(others), keys.job(job_id), *others, job_id, *map(str, values)
