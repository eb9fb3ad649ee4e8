"""Chooses the steps of a comparison and their order.

A stored job does not record its steps: they are derived from `plan_steps` every time the job is read. So a change to
that function, or to a solver's `kind`, also changes the jobs that are already stored, finished ones included.
"""

from collections.abc import Sequence

from greedyq.solvers.registry import solvers_for
from greedyq.solvers.types import BOUND, PROBE, START, Queue


def plan_steps(problem: str, solvers: Sequence[str], prove: bool = True) -> dict[str, Queue]:
    """Map each step to its queue, in the order in which the steps run.

    The steps on the `policy` queue come first, and a job of `learned` alone stays on that queue. The quick heuristics,
    the bound and the probe come before the searches, which stop early if an answer is already proven optimal.
    """
    known = solvers_for(problem)
    policy, rules, searches, libraries = (
        [name for name in solvers if known[name].kind == kind] for kind in ("policy", "rule", "search", "library")
    )
    # The probe can save time only if there is another long-running solver besides `ortools`.
    proofs = [BOUND] * prove + [PROBE] * (prove and "ortools" in libraries and len(searches + libraries) > 1)
    if len(policy) == len(solvers):
        return dict.fromkeys(policy + proofs, "policy")
    first: dict[str, Queue] = dict.fromkeys(policy + [START] * ("learned_search" in solvers), "policy")
    return first | dict.fromkeys(rules + proofs + searches + libraries, "baselines")
