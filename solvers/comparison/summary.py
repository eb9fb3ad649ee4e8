"""One plain sentence on how the learned policy did against the baselines."""

from greedyq.solvers.results import Comparison, Result, Verdict, ties

_OURS = {"learned": "the learned policy alone", "learned_search": "the learned policy with search"}


def summary(comparison: Comparison) -> str | None:
    """None until a solver has an answer."""
    if (verdict := comparison.verdict) is None:
        return None
    answered = [result for result in comparison.results if result.objective is not None]
    ours = [result for name in _OURS for result in answered if result.solver == name]
    baselines = [result for result in answered if result.solver not in _OURS]
    if not ours:
        sentence = f"the learned policy has no answer here, and {verdict.winners[0].solver} did best"
    elif not baselines:
        sentence = "no baseline has an answer to compare the learned policy with"
    else:
        sign = comparison.problem.sign
        rival = min(baselines, key=lambda result: sign * (result.objective or 0.0))
        clauses = [_against(sign, result, rival, index == 0) for index, result in enumerate(ours)]
        sentence = ", and ".join(clauses)
    return f"{sentence[0].upper()}{sentence[1:]}{_proof(verdict, comparison)}."


def _against(sign: int, ours: Result, rival: Result, first: bool) -> str:
    assert ours.objective is not None and rival.objective is not None  # noqa: PT018
    who = _OURS[ours.solver] if first else "with search it"
    if ours.solver == "learned" and ours.status == "time_limit":
        who += ", out of time and finished by a simple rule,"
    whom = f"the best baseline ({rival.solver})" if first else "that baseline"
    lead = sign * (rival.objective - ours.objective)
    if ties(ours.objective, rival.objective):
        return f"{who} tied with {whom}"
    share = 100 * abs(lead / rival.objective) if rival.objective else None
    margin = f"{abs(lead):g}" if share is None else "under 0.01%" if share < 0.01 else f"{share:.2f}%"
    return f"{who} {'beat' if lead > 0 else 'lost to'} {whom} by {margin}"


def _proof(verdict: Verdict, comparison: Comparison) -> str:
    if not verdict.optimal:
        return ""
    hurried = [r.solver for r in comparison.results if "stopped" in r.settings and verdict.gap(r.objective or 0.0) != 0]
    return "; the best answer is proven optimal" + (f", so {' and '.join(hurried)} stopped early" if hurried else "")
