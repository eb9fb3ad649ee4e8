"""One plain sentence on how the learned policy and our search did against the baselines."""

from greedyq.solvers.registry import solvers_for
from greedyq.solvers.results import Comparison, Result, Verdict, ties
from greedyq.solvers.types import REACHED_STOP_AT, REACHED_STOP_GAP

_LEARNED_SOLVERS = "learned", "learned_search"


def summary(comparison: Comparison) -> str | None:
    """Return the sentence, or None if no solver has an answer yet."""
    if (verdict := comparison.verdict) is None:
        return None
    answered = [result for result in comparison.results if result.objective is not None]
    learned = [result for name in _LEARNED_SOLVERS for result in answered if result.solver == name]
    baselines = [result for result in answered if result.solver not in _LEARNED_SOLVERS]
    has_policy = "learned" in solvers_for(comparison.problem.name)
    ours = "the learned policy" if has_policy else "our search"
    if not learned:
        sentence = f"{ours} has no answer here, and {verdict.winners[0].solver} did best"
    elif not baselines:
        sentence = f"no baseline has an answer to compare {ours} with"
    else:
        sign = comparison.problem.sign
        baseline = min(baselines, key=lambda result: sign * (result.objective or 0.0))
        sentence = ", and ".join(_comparison_clause(sign, one, baseline, one is learned[0]) for one in learned)
    return f"{sentence[0].upper()}{sentence[1:]}{_proof_clause(verdict, comparison)}{_stop_clause(comparison)}."


def _name(learned: Result, first: bool) -> str:
    """The policy gets credit for a search's answer only if the search started from the policy's."""
    if learned.solver == "learned":
        cut_short = ", out of time and finished by a simple rule," if learned.status == "time_limit" else ""
        return f"the learned policy alone{cut_short}"
    if not str(learned.settings.get("start")).startswith("learned"):
        return "our search"
    return "the learned policy with search" if first else "with search it"


def _comparison_clause(sign: int, learned: Result, baseline: Result, first: bool) -> str:
    assert learned.objective is not None and baseline.objective is not None  # noqa: PT018
    who = _name(learned, first)
    whom = f"the best baseline ({baseline.solver})" if first else "that baseline"
    lead = sign * (baseline.objective - learned.objective)
    if ties(learned.objective, baseline.objective):
        return f"{who} tied with {whom}"
    share = 100 * abs(lead / baseline.objective) if baseline.objective else None
    margin = f"{abs(lead):g}" if share is None else "under 0.01%" if share < 0.01 else f"{share:.2f}%"
    return f"{who} {'beat' if lead > 0 else 'lost to'} {whom} by {margin}"


def _proof_clause(verdict: Verdict, comparison: Comparison) -> str:
    if not verdict.optimal:
        return ""
    stopped_early = [
        result.solver
        for result in comparison.results
        if "stopped" in result.settings and result.objective is not None and verdict.gap(result.objective) != 0
    ]
    return "; the best answer is proven optimal" + (
        f", so {' and '.join(stopped_early)} stopped early" if stopped_early else ""
    )


def _stop_clause(comparison: Comparison) -> str:
    for reason in (REACHED_STOP_AT, REACHED_STOP_GAP):
        if any(reason in str(result.settings.get("stopped")) for result in comparison.results):
            return f"; the job ended when {reason}"
    return ""
