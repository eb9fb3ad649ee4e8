"""The Lua scripts that change a stored job atomically, and functions that build the calls to them.

In every script, KEYS[1] is the job's hash and ARGV[1] is the job's id. `Store.write` runs the calls.
"""

import time

from greedyq.service.jobs.records import Outcome
from greedyq.service.jobs.state import JobState, Lane
from greedyq.service.schemas.responses import JobStatus
from greedyq.service.storage import keys
from greedyq.service.storage.counters import increments

ScriptCall = tuple[str | int, ...]  # the arguments of EVAL: the script, the number of keys, the keys, and ARGV

# A prefix that returns -1 if the job has ended or was deleted, so that nothing is written to it.
_IF_OPEN = """
if redis.call('EXISTS', KEYS[1]) == 0 or redis.call('HEXISTS', KEYS[1], 'status') == 1 then return -1 end
"""

# Makes a worker the job's holder. If another worker still held it, that one counts as lost. Returns the `lost` count.
# ARGV: 2 the worker's name, 3 the field "holder:<lane>", 4 the Unix time.
_CLAIM = f"""{_IF_OPEN}
local holder = redis.call('HGET', KEYS[1], ARGV[3])
redis.call('HSET', KEYS[1], ARGV[3], ARGV[2], 'step_started', ARGV[4])
return redis.call('HINCRBY', KEYS[1], 'lost', (holder and holder ~= ARGV[2]) and 1 or 0)
"""

# Stores an outcome with its solution and returns 1, or returns 0 if the step already has a final outcome.
# KEYS: 2 the job's solutions.
# ARGV: 2 the step, 3 the prefix "outcome:" or "interim:", 4 the `Outcome`, 5 the `Solution` or '', 6 the Unix time.
_RECORD = f"""{_IF_OPEN}
if redis.call('HEXISTS', KEYS[1], 'outcome:' .. ARGV[2]) == 1 then return 0 end
redis.call('HSET', KEYS[1], ARGV[3] .. ARGV[2], ARGV[4])
if ARGV[3] == 'outcome:' then redis.call('HSET', KEYS[1], 'step_started', ARGV[6]) end
if ARGV[5] ~= '' then redis.call('HSET', KEYS[2], ARGV[2], ARGV[5]) end
return 1
"""

# Publishes that the job changed.
_ANNOUNCE = f"return redis.call('PUBLISH', '{keys.CHANGES}', ARGV[1])"

# Removes the job's holder, and publishes the change.
# ARGV: 2 the field "holder:<lane>".
_RELEASE = f"""{_IF_OPEN}
redis.call('HDEL', KEYS[1], ARGV[2])
return redis.call('PUBLISH', '{keys.CHANGES}', ARGV[1])
"""

# Records a request to stop the job.
_ASK_TO_STOP = f"""{_IF_OPEN}
return redis.call('HSET', KEYS[1], 'cancelled', 1)
"""

# Ends the job: sets its status, deletes its instance, starts its expiry, updates the counters and publishes the end.
# KEYS: 2 the instance, 3 the owner's pending jobs, 4 the solutions, from 5 on the spec's `companions`.
# ARGV: 2 the status, 3 the reason, 4 the seconds to keep the job, 5 the Unix time of its expiry, 6 "<owner>:<id>",
#       from 7 on pairs of a counter's field and its increment.
# The companions start to expire when the batch has no unfinished job left. Outside a batch, they start at once.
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
    return _call(_CLAIM, job_id, [], holder, f"holder:{lane}", time.time())


def record(job_id: str, outcome: Outcome, solution: str, final: bool) -> ScriptCall:
    values = outcome.solver, "outcome:" if final else "interim:", outcome.model_dump_json(), solution
    return _call(_RECORD, job_id, [keys.solutions(job_id)], *values, time.time())


def announce(job_id: str) -> ScriptCall:
    """Wake the job's event streams."""
    return _call(_ANNOUNCE, job_id, [])


def release(job_id: str, lane: Lane) -> ScriptCall:
    return _call(_RELEASE, job_id, [], f"holder:{lane}")


def ask_to_stop(job_id: str) -> ScriptCall:
    return _call(_ASK_TO_STOP, job_id, [])


def close(job: JobState, status: JobStatus, reason: str = "") -> ScriptCall:
    """End the job, start its expiry and wake the clients that are waiting for it."""
    spec, counts = job.spec, [word for pair in increments(job, status).items() for word in pair]
    other_keys = [keys.instance(job.id), keys.pending(spec.owner), keys.solutions(job.id), *spec.companions]
    expiry = spec.keep_seconds, time.time() + spec.keep_seconds, f"{spec.owner}:{job.id}"
    return _call(_CLOSE, job.id, other_keys, status, reason, *expiry, *counts)


def _call(script: str, job_id: str, other_keys: list[str], *values: object) -> ScriptCall:
    return script, 1 + len(other_keys), keys.job(job_id), *other_keys, job_id, *map(str, values)
