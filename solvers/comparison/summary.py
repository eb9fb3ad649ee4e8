"""One plain sentence on how the learned policy did against the baselines."""

from greedyq.solvers.registry import solvers_for
from greedyq.solvers.results import Comparison, Result, Verdict, ties
from greedyq.solvers.types import REACHED_STOP_AT, REACHED_STOP_GAP

_LEARNED_SOLVERS = {"learned": "the learned policy alone", "learned_search": "the learned policy with search"}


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
        names = [_LEARNED_SOLVERS[learned[0].solver] if has_policy else ours, "with search it"]
        clauses = [_comparison_clause(sign, names[at], one, baseline, at == 0) for at, one in enumerate(learned)]
        sentence = ", and ".join(clauses)
    return f"{sentence[0].upper()}{sentence[1:]}{_proof_clause(verdict, comparison)}{_stop_clause(comparison)}."


def _comparison_clause(sign: int, who: str, learned: Result, baseline: Result, first: bool) -> str:
    assert learned.objective is not None and baseline.objective is not None  # noqa: PT018
    if learned.solver == "learned" and learned.status == "time_limit":
        who += ", out of time and finished by a simple rule,"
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
