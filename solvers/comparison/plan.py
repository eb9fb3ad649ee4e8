"""The steps of a comparison, in the order that ends an easy one soonest."""

from collections.abc import Sequence

from greedyq.solvers.registry import solvers_for
from greedyq.solvers.types import BOUND, PROBE, START, Queue


def plan_steps(problem: str, solvers: Sequence[str], prove: bool = True) -> dict[str, Queue]:
    """Each step with its queue. Those on `policy` come first, and a job of `learned` alone needs no other."""
    known = solvers_for(problem)
    policy, rules, searches, libraries = (
        [name for name in solvers if known[name].kind == kind] for kind in ("policy", "rule", "search", "library")
    )
    proofs = [BOUND] * prove + [PROBE] * (prove and "ortools" in libraries and len(searches + libraries) > 1)
    if len(policy) == len(solvers):
        return dict.fromkeys(policy + proofs, "policy")
    first: dict[str, Queue] = dict.fromkeys(policy + [START] * ("learned_search" in solvers), "policy")
    return first | dict.fromkeys(rules + proofs + searches + libraries, "baselines")
