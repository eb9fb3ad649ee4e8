"""The counters behind the metrics. They are kept in Redis, so that any API process reports those of every worker.

The fields of the hash are stored names:

    jobs <problem> <status>     jobs that ended with that status
    wins <problem> <solver>     jobs in which only that solver had the best answer; `ties` if it shared it
    within <problem> <bucket>   jobs whose latency fell in that bucket of `LATENCY_BUCKETS`
    micros <problem>            the sum of the latencies, in microseconds
"""

import math
import time
from dataclasses import replace

from greedyq.service.jobs.state import JobState, SolveState
from greedyq.service.schemas.responses import JobStatus
from greedyq.service.storage import keys
from greedyq.service.storage.queues import Queues

LATENCY_BUCKETS = 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800, math.inf  # seconds


def increments(job: JobState, status: JobStatus) -> dict[str, int]:
    """Return what to add to each counter when the job ends. Wins and ties need at least two solvers with answers."""
    problem, seconds = job.spec.reading.problem, max(0.0, time.time() - job.spec.created)
    bucket = next(bound for bound in LATENCY_BUCKETS if seconds <= bound)
    counts = {f"jobs {problem} {status}": 1, f"within {problem} {bucket}": 1, f"micros {problem}": int(1e6 * seconds)}
    # The cause of a failure may be that this process cannot interpret the job's steps.
    if status == "failed" or not isinstance(job, SolveState):
        return counts
    comparison = (replace(job, ending=status) if job.interims else job).comparison
    if (verdict := comparison.verdict) and sum(result.objective is not None for result in comparison.results) > 1:
        kind = "ties" if len(verdict.winners) > 1 else "wins"
        counts |= {f"{kind} {problem} {winner.solver}": 1 for winner in verdict.winners}
    return counts


async def read_counters(queues: Queues) -> dict[str, int]:
    async with queues.redis() as redis:
        return {name.decode(): int(value) for name, value in (await redis.hgetall(keys.COUNTERS)).items()}
