"""The Lua that the scripts of this folder share.

The scripts also run on the in-process replacement for Redis, which has only the basic form of each command, and saves
only the writes that a script makes.
"""

from greedyq.service.storage import keys


def name(key: str) -> str:
    """Turn a key with placeholders such as `{lane}` into a Lua expression of the variables with those names."""
    return "'" + key.replace("{", "' .. ").replace("}", " .. '") + "'"


JOB = name(keys.job("{id}"))
INSTANCE = name(keys.instance("{id}"))
SOLUTIONS = name(keys.solutions("{id}"))
WAITING = name(keys.waiting("{lane}", "{owner}"))
TURNS = name(keys.turns("{lane}"))
SERVED = name(keys.served("{lane}"))
LEASES = name(keys.leases("{lane}"))
HEARTBEATS = name(keys.heartbeats("{lane}"))

# Above its `maxmemory`, Redis still runs a script whose first write is a deletion. A script that workers need in order
# to end jobs, and so to free memory, therefore begins by deleting a key that never exists.
EVEN_IF_FULL = "redis.call('DEL', 'greedyq:nothing')"

# Sets `now` to the Unix time in whole seconds on Redis's clock, so the workers' clocks need not agree. Only the
# in-process replacement has `os.time`, and it lacks TIME.
NOW = """
local system = rawget(_G, 'os')
local now = system and system.time and system.time() or tonumber(redis.call('TIME')[1])
"""

# Defines `arg()`, which returns the next item of ARGV.
ARG = """
local position = 0
local function arg()
  position = position + 1
  return ARGV[position]
end
"""

# Defines `enqueue`, which is safe to repeat, and `dequeue`, which also ends the job's lease.
QUEUEING = f"""
local function enqueue(lane, owner, id, created)
  redis.call('ZADD', {WAITING}, created, id)
  if redis.call('ZADD', {TURNS}, redis.call('HGET', {SERVED}, owner) or 0, owner) == 1 then
    redis.call('PUBLISH', {name(keys.queued("{lane}"))}, '')
  end
end
local function dequeue(lane, owner, id)
  if redis.call('ZREM', {LEASES}, id) == 0 then redis.call('ZREM', {WAITING}, id) end
end
"""
