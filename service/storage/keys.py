"""The names of the keys in Redis.

These names are stored: changing one loses the jobs and models that an earlier release wrote. An owner is the digest of
an API key, or empty on a server without keys. The records are defined in `jobs/records.py`.
"""

import re
import secrets

CHANGES = "greedyq:changes"  # pub/sub channel: the id of a job that changed, after a "!" if it ended or was deleted
PENDING = "greedyq:pending"  # sorted set: the ids of all unfinished jobs, scored by creation time
EXPIRING = "greedyq:expiring"  # sorted set: "<owner>:<id>" of each job that has ended, scored by expiry time
COUNTERS = "greedyq:counters"  # hash: the counters behind the metrics, whose fields `counters.py` lists
SHARED_MODELS = "greedyq:shared-models"  # hash: from the name of each model that all keys may use to its owner
CLAIMS = "greedyq:claims"  # hash: for each lane, how many jobs have been claimed from it
UNADMITTED = "greedyq:unadmitted"  # sorted set: the ids of instances that are stored before their jobs, scored by time
CHARGES = "greedyq:charges"  # hash: from a job's id or "<owner>/<model>" to "<bytes> <reserved bytes> <owner>"
USAGE = "greedyq:usage"  # hash: the sums of the charges, in "owner:<owner>" for the bytes and in "reserved"
OPEN = ":open"  # appended to a batch's key, for the sorted set of the ids of its unfinished jobs
VIEWS = "@views"  # the field of a job's solutions hash that holds its `Views`


def new_id() -> str:
    """The id of a new job or batch."""
    return secrets.token_hex(16)


def is_id(text: str) -> bool:
    """Whether a client's text has the form of an id. Any other text could name a different key."""
    return re.fullmatch("[0-9a-f]{32}", text) is not None


def job(job_id: str) -> str:
    """A hash with the job's state. `jobs/state.py` lists its fields."""
    return f"greedyq:job:{job_id}"


def solutions(job_id: str) -> str:
    """A hash from each step's name to its latest `Solution`. It also has the field `VIEWS`."""
    return f"greedyq:solutions:{job_id}"


def instance(job_id: str) -> str:
    """A hash with the packed instance in chunks, in the fields "0", "1" and so on. It is deleted when the job ends."""
    return f"greedyq:instance:{job_id}"


def batch(batch_id: str) -> str:
    """A string with the batch's `BatchSpec`."""
    return f"greedyq:batch:{batch_id}"


def listed(owner: str) -> str:
    """A sorted set of the ids of all the owner's jobs, scored by creation time."""
    return f"greedyq:listed:{owner}"


def pending(owner: str) -> str:
    """A sorted set of the ids of the owner's unfinished jobs, scored by creation time."""
    return f"greedyq:pending:{owner}"


def idempotency(owner: str, digest: str) -> str:
    """A string with an idempotency record: "<format version> <request digest> <job or batch id>".

    `digest` is the hash of the client's idempotency key. "once" is the stored name for these records.
    """
    return f"greedyq:once:{owner}:{digest}"


def cards(owner: str) -> str:
    """A hash from the name of each of the owner's uploaded models to its `StoredModel`."""
    return f"greedyq:cards:{owner}"


def checkpoints(owner: str) -> str:
    """A hash from the name of each of the owner's uploaded models to its checkpoint file."""
    return f"greedyq:checkpoints:{owner}"


def waiting(lane: str, owner: str) -> str:
    """A sorted set of the ids of the owner's jobs that wait on the lane, scored by creation time."""
    return f"greedyq:{lane}:waiting:{owner}"


def served(lane: str) -> str:
    """A hash from each owner to the number of the last claim, on the lane, of one of that owner's jobs."""
    return f"greedyq:{lane}:served"


def turns(lane: str) -> str:
    """A sorted set of the owners who may have jobs waiting on the lane, scored as in `served`. The lowest is next."""
    return f"greedyq:{lane}:turns"


def leases(lane: str) -> str:
    """A sorted set of the ids of the jobs that the lane's workers hold, scored by the time at which the lease ends."""
    return f"greedyq:{lane}:leases"


def heartbeats(lane: str) -> str:
    """A sorted set of the names of the lane's workers, scored by the time of their last heartbeat."""
    return f"greedyq:{lane}:heartbeats"


def queued(lane: str) -> str:
    """A pub/sub channel that wakes the lane's idle workers."""
    return f"greedyq:{lane}:queued"
