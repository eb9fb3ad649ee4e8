"""What a server's operator can set."""

from dataclasses import dataclass, field

from greedyq.problems.limits import Limits


@dataclass(frozen=True)
class RequestLimits:
    body_bytes: int = 2**30
    read_seconds: float = 300.0  # to read one input
    time_limit: float = 3600.0  # the most that a request may ask for
    input: Limits = field(default_factory=Limits)
