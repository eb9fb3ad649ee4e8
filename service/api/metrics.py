"""Renders the counters and the state of the queues for Prometheus."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import get_args

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from greedyq.prediction.registry import TASKS
from greedyq.problems.registry import PROBLEMS
from greedyq.service.jobs.state import Lane
from greedyq.service.schemas.responses import JobStatus
from greedyq.service.storage.counters import LATENCY_BUCKETS
from greedyq.solvers.registry import SOLVERS

_FINAL_STATUSES = [status for status in get_args(JobStatus) if status not in ("queued", "running")]


@dataclass(frozen=True)
class Snapshot:
    """A Prometheus collector of values that have already been read from Redis."""

    counters: Mapping[str, int]
    depths: Mapping[Lane, int]
    workers: Mapping[Lane, int]

    def render(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        for name, description, values in (
            (
                "queue_depth",
                "Jobs that are waiting or running on each lane: policy, policy-bulk or baselines.",
                self.depths,
            ),
            ("workers", "Live workers on each lane.", self.workers),
        ):
            gauge = GaugeMetricFamily(f"greedyq_{name}", description, labels=["queue"])
            for lane, value in values.items():
                gauge.add_metric([lane], value)
            yield gauge
        solvers = [(solver.problem, solver.name) for solver in SOLVERS]
        statuses = [(problem, status) for problem in (*PROBLEMS, *TASKS) for status in _FINAL_STATUSES]
        for name, kind, description, label, rows in (
            ("jobs", "jobs", "Jobs that have ended.", "status", statuses),
            ("solver_wins", "wins", "Jobs in which the solver alone had the best answer.", "solver", solvers),
            ("solver_ties", "ties", "Jobs in which the solver tied for the best answer.", "solver", solvers),
        ):
            counter = CounterMetricFamily(f"greedyq_{name}", description, labels=["problem", label])
            for row in rows:
                counter.add_metric(row, self.counters.get(" ".join((kind, *row)), 0))
            yield counter
        latency = HistogramMetricFamily(
            "greedyq_job_latency_seconds", "Time from a job's submission to its end.", labels=["problem"]
        )
        for problem in (*PROBLEMS, *TASKS):
            buckets, total = [], 0
            for bound in LATENCY_BUCKETS:
                total += self.counters.get(f"within {problem} {bound}", 0)
                buckets.append(("+Inf" if bound == math.inf else str(bound), total))
            latency.add_metric([problem], buckets, self.counters.get(f"micros {problem}", 0) / 1e6)
        yield latency
