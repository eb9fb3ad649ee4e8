"""Types and names used in results. This module imports nothing heavy, so that the client can use it."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "optimal", "time_limit", "skipped", "failed"]
Settings = dict[str, str | int | float]
Trace = list[tuple[float, float]]  # (seconds since the start, objective) for each improvement

# Why a job ended early, as a result's `settings.stopped` and the job's summary say it.
REACHED_STOP_AT = "an answer reached stop_at"
REACHED_STOP_GAP = "an answer came within stop_gap of the bound"

# The keys of a search's `settings` that name the method of a `Proof`, if that proved its bound or found its answer.
BOUND_BY = "bound_by"
IMPROVED_BY = "improved_by"

# A worker serves one queue or both. Only `policy` workers use a GPU.
Queue = Literal["policy", "baselines"]
QUEUES: tuple[Queue, ...] = ("policy", "baselines")

# The steps of a comparison that are not solvers. No solver's name begins with "@".
# These are stored names: a job in Redis keeps each step's outcome under the step's name.
# Changing one would hide that outcome in existing jobs, which is why the value of `PROBE` differs from its name.
START = "@start"  # the part of `learned_search` that runs on a GPU, if it has one
BOUND = "@bound"  # computes the problem's own bound on the optimum
FIRST_BOUND = "@first_bound"  # a short run of `BOUND` before the searches, which proves easy instances
FIRST_SEARCH = "@first_search"  # a short run of `learned_search`, for a job whose `BOUND` comes before the full one
ALTERNATIVES = "@alternatives"  # chooses the distinct answers that `keep` asks for
PROBE = "@glance"  # a short run of `ortools`; if it proves optimality, the searches stop early
OWN_BOUNDS = FIRST_BOUND, BOUND
# The solver that each of these steps belongs to. The step's answer is shown as that solver's best so far.
SOLVER_OF = {START: "learned_search", FIRST_SEARCH: "learned_search", PROBE: "ortools"}


# One solver's statistics over many instances. Batch responses include it, so its name and fields are public.
# It has no docstring because that would appear in the OpenAPI schema.
@dataclass(frozen=True)
class Standing:
    solver: str
    answered: int  # the number of instances that it answered; the other figures cover only these
    mean_ratio: float | None  # the mean approximation ratio against the best answer of any solver; 1 is best
    margin: float | None  # half the width of that mean's 95% confidence interval
    mean_seconds: float | None
    wins: int  # instances on which it alone had the best answer
    ties: int  # instances on which it shared the best answer with another solver


def figure(value: float | None) -> str:
    """Format a number with thousands separators, and a fraction to 8 significant digits. None gives an empty string."""
    if value is None:
        return ""
    return f"{int(value):,}" if float(value).is_integer() and abs(value) < 2**53 else f"{value:,.8g}"
