"""What a server's or a worker's operator can set."""

from dataclasses import dataclass, field

from greedyq.models.device import Device
from greedyq.problems.limits import Limits


@dataclass(frozen=True)
class RequestLimits:
    body_bytes: int = 2**30
    read_seconds: float = 300.0  # to read one input
    time_limit: float = 3600.0  # the most that a request may ask for
    input: Limits = field(default_factory=Limits)


@dataclass(frozen=True)
class WorkerSettings:
    device: Device = "auto"
    batch_size: int | None = None  # by default, one job on a CPU and many on a GPU
    grace_seconds: float = 30.0  # past its time limit and a tenth, before a solver counts as hung


@dataclass(frozen=True)
class ServerSettings:
    redis_url: str
    workers: int = 1
    worker: WorkerSettings = field(default_factory=WorkerSettings)
    limits: RequestLimits = field(default_factory=RequestLimits)
    api_keys: tuple[str, ...] = ()
    max_queued: int = 10_000  # jobs that have not ended, for each key
    keep_seconds: int = 7 * 24 * 3600  # from a job's end
