"""Prometheus metrics. The counters live in Redis, so that any API process reports those of every worker."""

import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import get_args

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from greedyq.problems.registry import PROBLEMS
from greedyq.service.jobs.state import JobState, Lane
from greedyq.service.schemas.responses import JobStatus
from greedyq.solvers.registry import SOLVERS

_BUCKETS = 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800, math.inf
_ENDINGS = [status for status in get_args(JobStatus) if status not in ("queued", "running")]


def increments(job: JobState, status: JobStatus) -> dict[str, int]:
    """What a job's end adds to the counters. A solver with no rival wins nothing."""
    problem, seconds = job.spec.reading.problem, max(0.0, time.time() - job.spec.created)
    bucket = next(bound for bound in _BUCKETS if seconds <= bound)
    counts = {f"jobs {problem} {status}": 1, f"within {problem} {bucket}": 1, f"micros {problem}": int(1e6 * seconds)}
    comparison = replace(job, ending=status).comparison
    if (verdict := comparison.verdict) and sum(result.objective is not None for result in comparison.results) > 1:
        kind = "ties" if len(verdict.winners) > 1 else "wins"
        counts |= {f"{kind} {problem} {winner.solver}": 1 for winner in verdict.winners}
    return counts


@dataclass(frozen=True)
class Snapshot:
    counters: Mapping[str, int]
    depths: Mapping[Lane, int]
    workers: Mapping[Lane, int]

    def render(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        for name, about, values in (
            ("queue_depth", "Jobs waiting on a lane or running there.", self.depths),
            ("workers", "Live workers on a lane.", self.workers),
        ):
            gauge = GaugeMetricFamily(f"greedyq_{name}", about, labels=["queue"])
            for lane, value in values.items():
                gauge.add_metric([lane], value)
            yield gauge
        solvers = [(solver.problem, solver.name) for solver in SOLVERS]
        endings = [(problem, status) for problem in PROBLEMS for status in _ENDINGS]
        for name, kind, about, label, rows in (
            ("jobs", "jobs", "Jobs that have ended.", "status", endings),
            ("solver_wins", "wins", "Jobs in which the solver alone had the best answer.", "solver", solvers),
            ("solver_ties", "ties", "Jobs in which the solver shared the best answer.", "solver", solvers),
        ):
            counter = CounterMetricFamily(f"greedyq_{name}", about, labels=["problem", label])
            for row in rows:
                counter.add_metric(row, self.counters.get(" ".join((kind, *row)), 0))
            yield counter
        latency = HistogramMetricFamily("greedyq_job_latency_seconds", "From submission to end.", labels=["problem"])
        for problem in PROBLEMS:
            buckets, total = [], 0
            for bound in _BUCKETS:
                total += self.counters.get(f"within {problem} {bound}", 0)
                buckets.append(("+Inf" if bound == math.inf else str(bound), total))
            latency.add_metric([problem], buckets, self.counters.get(f"micros {problem}", 0) / 1e6)
        yield latency
