"""The names of what is kept in Redis."""

CHANGES = "greedyq:changes"  # a channel: a job's id, with a leading "!" once it has ended or is gone
PENDING = "greedyq:pending"  # the ids of the jobs that have not ended, by creation time
EXPIRING = "greedyq:expiring"  # "<owner>:<id>" of those that have, by the time when they expire
COUNTERS = "greedyq:counters"
OPEN = ":open"  # after a batch's key: the ids of its jobs that have not ended
VIEWS = "@views"  # the field, beside a job's solutions, with its drawing and explanation


def job(job_id: str) -> str:
    return f"greedyq:job:{job_id}"


def solutions(job_id: str) -> str:
    return f"greedyq:solutions:{job_id}"


def instance(job_id: str) -> str:
    return f"greedyq:instance:{job_id}"


def batch(batch_id: str) -> str:
    return f"greedyq:batch:{batch_id}"


def listed(owner: str) -> str:
    return f"greedyq:listed:{owner}"


def pending(owner: str) -> str:
    return f"greedyq:pending:{owner}"


def idempotency(owner: str, digest: str) -> str:
    return f"greedyq:once:{owner}:{digest}"


def cards(owner: str) -> str:
    return f"greedyq:cards:{owner}"


def checkpoints(owner: str) -> str:
    return f"greedyq:checkpoints:{owner}"
