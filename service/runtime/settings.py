"""The settings that an operator can give a server or a worker."""

from dataclasses import dataclass, field

from greedyq.models.device import Device
from greedyq.problems.limits import Limits


@dataclass(frozen=True)
class RequestLimits:
    body_bytes: int = 2**30  # the largest request body, before decompression
    upload_bytes: int = 2**31  # for all the bodies that are arriving or being read; one API key may use half
    stall_seconds: float = 30.0  # the longest pause in an upload
    read_seconds: float = 300.0  # the longest time to parse one request
    build_seconds: float = 0.25  # longer work on a parsed input, such as its shortest paths, is left to a worker
    time_limit: float = 3600.0  # the largest `time_limit` that a request may ask for, in seconds
    input: Limits = field(default_factory=Limits)


@dataclass(frozen=True)
class WorkerSettings:
    device: Device = "auto"
    batch_size: int | None = None  # jobs that the policy runs together; None means 1 on a CPU and 64 on a GPU
    grace_seconds: float = 30.0  # a solver counts as hung this long after 1.1 times its time limit
    threads: int = 1  # the worker's share of the cores, which is the most `threads` that a job gets


@dataclass(frozen=True)
class ProxySettings:
    root_path: str = ""  # the path prefix in clients' URLs, with a slash at its start and none at its end
    max_wait_seconds: float = 86_400.0  # a longer `wait` is shortened to this
    cors_origins: tuple[str, ...] = ()  # the origins whose pages may call the API
    allowed_hosts: tuple[str, ...] = ()  # further host names under which a server without API keys answers


@dataclass(frozen=True)
class ServerSettings:
    redis_url: str
    workers: int = 1  # workers in the server's process, each serving both queues
    worker: WorkerSettings = field(default_factory=WorkerSettings)
    limits: RequestLimits = field(default_factory=RequestLimits)
    api_keys: dict[str, str] = field(default_factory=dict, repr=False)  # each key, and its owner
    max_queued: int = 10_000  # the limit on unfinished jobs for each API key
    keep_seconds: int = 7 * 24 * 3600  # how long a job is kept after it ends
    proxy: ProxySettings = field(default_factory=ProxySettings)
