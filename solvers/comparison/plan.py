"""Chooses the steps of a comparison and their order."""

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
    toolkit = TOOLKITS[problem]
    known = listed_solvers(problem)
    policy = [name for name in solvers if known[name].kind == "policy"]
    heuristics = [name for name in solvers if known[name].kind == "rule"]
    anytime = anytime_solvers(problem, solvers)
    main, others = anytime[:1], anytime[1:]
    proves = options.prove and toolkit.bounds is not None
    bound = [BOUND] if proves else []
    last = [ALTERNATIVES] if options.keep > 1 else []
    if len(policy) == len(solvers):
        return dict.fromkeys(policy + bound + last, "policy")

    if "learned_search" in solvers and toolkit.gpu_search:
        policy.append(START)
    before = []
    if proves and main:
        before.append(FIRST_BOUND)
    if proves and others and "ortools" in anytime:  # with no other long-running solver, the probe could save no time
        before.append(PROBE)
    if options.stop_gap is not None:
        if "learned_search" in solvers:
            before.append(FIRST_SEARCH)
        before += bound
        bound = []
    # The heuristics are quick, but under a deadline the main solver gets its time first.
    order = before + main + heuristics if options.deadline is not None and main else heuristics + before + main
    first: dict[str, Queue] = dict.fromkeys(policy, "policy")
    return first | dict.fromkeys(order + bound + others + last, "baselines")


def anytime_solvers(problem: str, solvers: Sequence[str]) -> list[str]:
    """The solvers that run until their limit: `learned_search`, the other searches, and then the libraries.

    The first is the comparison's *main solver*, which is expected to give the best answer.
    """
    known = listed_solvers(problem)
    names = [name for kind in ("search", "library") for name in solvers if known[name].kind == kind]
    return sorted(names, key=lambda name: name != "learned_search")
