"""Chooses the waiting jobs that a `policy` worker runs together with the one that it has claimed."""

import math

from greedyq.service.jobs.state import QUEUE_OF, JobState, Lane, SolveState
from greedyq.service.storage.store import Store
from greedyq.solvers.common.replicas import gpu
from greedyq.solvers.types import START

_MAX_BATCH_NODES = 50_000  # summed over a batch; with more, each job would wait too long for the others


async def batched_with(store: Store, lane: Lane, first: JobState, batch_size: int, on_gpu: bool) -> list[JobState]:
    """The waiting jobs that need the same steps and model as `first`. It never waits for more.

    A batch holds no more than this worker's equal share of the lane's jobs, so that the other workers get some too.
    """

    def runs_alone(job: JobState) -> bool:
        if not isinstance(job, SolveState):
            return True
        is_risky = job.obstacle or job.lost or job.spec.build_seconds
        return bool(is_risky) or job.lane != lane or (on_gpu and may_search_on_gpu(job))

    def needs(job: JobState) -> tuple[object, ...]:
        return job.spec.model, job.steps_left(QUEUE_OF[lane])

    if batch_size == 1 or runs_alone(first):
        return []
    share = math.ceil(await store.queues.depth(lane) / max(1, await store.queues.worker_count(lane)))
    chosen: list[JobState] = []
    nodes = first.spec.reading.instance.nodes
    for job in await store.jobs(await store.queues.upcoming(lane, batch_size - 1)) if share > 1 else ():
        if (
            job.spec.reading.problem == first.spec.reading.problem
            and not (job.held or runs_alone(job))
            and needs(job) == needs(first)
            and nodes + job.spec.reading.instance.nodes <= _MAX_BATCH_NODES
        ):
            chosen.append(job)
            nodes += job.spec.reading.instance.nodes
    return chosen[: share - 1]


def may_search_on_gpu(job: SolveState) -> bool:
    """Such a job may keep a GPU for its whole time limit. A batch of them would look like a hang."""
    return START in job.steps_left("policy") and gpu.obstacle(job.spec.reading.instance.nodes, job.spec.options) is None
