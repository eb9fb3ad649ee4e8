"""Chooses the steps of a comparison and their order.

A stored job does not record its steps: they are derived from `plan_steps` every time the job is read. So a change to
that function, or to a solver's `kind`, also changes the jobs that are already stored, finished ones included.
"""

from collections.abc import Sequence

from greedyq.solvers.base import Options
from greedyq.solvers.registry import TOOLKITS, listed_solvers
from greedyq.solvers.types import ALTERNATIVES, BOUND, FIRST_BOUND, FIRST_SEARCH, PROBE, START, Queue


def plan_steps(problem: str, solvers: Sequence[str], options: Options) -> dict[str, Queue]:
    """Map each step to its queue, in the order in which the steps run.

    The steps on the `policy` queue come first, and a job of `learned` alone stays on that queue. A short bound and the
    probe come before the main solver, so that an easy instance ends at once with a proof. The full bound comes after
    it, unless `stop_gap` needs that bound to stop it.
    """
    known, prove = listed_solvers(problem), options.prove and TOOLKITS[problem].bounds is not None
    policy, rules = ([name for name in solvers if known[name].kind == kind] for kind in ("policy", "rule"))
    anytime = anytime_solvers(problem, solvers)
    bound, last = [BOUND] * prove, [ALTERNATIVES] * (options.keep > 1)
    if len(policy) == len(solvers):
        return dict.fromkeys(policy + bound + last, "policy")

    learned, main, others = "learned_search" in solvers, anytime[:1], anytime[1:]
    # The probe can save time only if there is another long-running solver besides `ortools`.
    before = [FIRST_BOUND] * (prove and bool(main)) + [PROBE] * (prove and "ortools" in anytime and bool(others))
    if options.stop_gap is not None:
        before, bound = before + [FIRST_SEARCH] * learned + bound, []
    # The rules are quick, but under a deadline the main solver gets its time first.
    order = rules + before + main if options.deadline is None or not main else before + main + rules
    first: dict[str, Queue] = dict.fromkeys(policy + [START] * learned, "policy")
    return first | dict.fromkeys(order + bound + others + last, "baselines")


def uses_policy(problem: str, solvers: Sequence[str]) -> bool:
    return "learned" in solvers or ("learned_search" in solvers and TOOLKITS[problem].policy_start)


def uses_rule(problem: str, solvers: Sequence[str]) -> bool:
    """Whether one of the solvers takes its update rule from `Options.rule`."""
    return "learned_search" in solvers and TOOLKITS[problem].replicas


def anytime_solvers(problem: str, solvers: Sequence[str]) -> list[str]:
    """The solvers that run until their limit: `learned_search`, the other searches, and then the libraries.

    The first is the comparison's *main solver*, which is expected to give the best answer.
    """
    known = listed_solvers(problem)
    names = [name for kind in ("search", "library") for name in solvers if known[name].kind == kind]
    return sorted(names, key=lambda name: name != "learned_search")
