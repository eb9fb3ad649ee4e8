"""The words that a result is told in. This module imports nothing heavy, so that a client can use it."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "optimal", "time_limit", "skipped", "failed"]
Settings = dict[str, str | int | float]
Trace = list[tuple[float, float]]  # seconds, objective

# A worker serves one queue or both. Only `policy` workers use a GPU.
Queue = Literal["policy", "baselines"]
QUEUES: tuple[Queue, ...] = ("policy", "baselines")

# Steps that are not solvers. No solver's name begins with "@".
START = "@start"  # the policy's construction for `learned_search`
BOUND = "@bound"  # our own bound
PROBE = "@glance"  # a short run of `ortools`, which spares the searches their time if it ends in a proof
SOLVER_OF = {START: "learned_search", PROBE: "ortools"}  # the solver whose answer so far a step's answer is


@dataclass(frozen=True)
class Standing:
    solver: str
    answered: int  # instances; the figures below are over these
    mean_ratio: float | None  # to the best answer of any solver: 1 is best
    margin: float | None  # half the width of that mean's 95% confidence interval
    mean_seconds: float | None
    wins: int  # as the only solver with the best answer
    ties: int  # as one of several


def cell(value: object) -> object:
    """For CSV. Text that a spreadsheet would run as a formula gets an apostrophe first."""
    return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r\n")) else value
