"""A job's summary: the best answer and what found it, and then how the other kinds of solver did."""

import math

from greedyq.solvers.registry import listed_solvers
from greedyq.solvers.results import Comparison, Result, Verdict, rank
from greedyq.solvers.types import IMPROVED_BY, REACHED_STOP_AT, REACHED_STOP_GAP, figure

_LEAST_SHOWN_GAP = 1e-4
_FAIR_TIME_SHARE = 0.8  # a solver that had less than this share of the winner's time is not compared without saying so


def summary(comparison: Comparison) -> str | None:
    """Return a few plain sentences, or None if no solver has an answer yet."""
    if (verdict := comparison.verdict) is None:
        return None
    sentences = [_best_answer(comparison, verdict), _other_solvers(comparison, verdict), _early_end(comparison)]
    if verdict.shortfall:
        sentences.insert(0, comparison.problem.describe_shortfall(verdict.shortfall))
    return " ".join(f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences if sentence)


def _best_answer(comparison: Comparison, verdict: Verdict) -> str:
    winner = verdict.winners[0]
    proof = ", proven optimal" if verdict.optimal else ""
    lead = f"the best answer is {figure(verdict.objective)}{proof}"
    if winner.settings.get("start") == "initial_solution" and winner.trace[0][1] == winner.objective:
        return f"{lead}: your initial_solution, which no solver improved"
    if _is_unfinished_rule(comparison, winner):
        return f"{lead}, found by {winner.solver}, which was cut short"
    failure = " before it failed" if winner.status == "failed" else ""
    return f"{lead}, found by {_name(comparison, winner)}{failure}"


def _other_solvers(comparison: Comparison, verdict: Verdict) -> str:
    """Compare the best solver of each role with the best answer, leaving out the winner's own role."""
    answered = [result for result in comparison.results if result.objective is not None]
    answered.sort(key=lambda result: rank(comparison.problem.sign, result))
    roles = {_role(comparison, verdict.winners[0])}
    clauses = []
    for result in answered:
        if (role := _role(comparison, result)) not in roles:
            roles.add(role)
            name = f"the best baseline ({result.solver})" if role == "baseline" else _name(comparison, result)
            if result.shortfall > verdict.shortfall:
                clauses.append(f"with {name}, {comparison.problem.describe_shortfall(result.shortfall)}")
                continue
            clauses.append(f"{name} {_standing(comparison, verdict, result)}")
    return "; ".join(clauses)


def _early_end(comparison: Comparison) -> str:
    for reason in (REACHED_STOP_AT, REACHED_STOP_GAP):
        if any(reason in str(result.settings.get("stopped")) for result in comparison.results):
            return f"the job ended when {reason}"
    return ""


def _kind(comparison: Comparison, result: Result) -> str:
    """A solver that this installation does not have counts as a library."""
    solver = listed_solvers(comparison.problem.name).get(result.solver)
    return solver.kind if solver else "library"


def _is_unfinished_rule(comparison: Comparison, result: Result) -> bool:
    """Such an answer may be completed arbitrarily, so its objective says nothing about the heuristic."""
    return result.status == "time_limit" and _kind(comparison, result) == "rule"


def _role(comparison: Comparison, result: Result) -> str:
    """Our policy and our searches are never baselines. Two searches with nothing learned are the same search."""
    kind = _kind(comparison, result)
    if kind in ("rule", "library"):
        return "baseline"
    if kind == "policy":
        return "policy"
    return "learned search" if result.learned else "search"


def _name(comparison: Comparison, result: Result) -> str:
    """Name a solver by what took part in this run, which its own name does not tell."""
    role = _role(comparison, result)
    if role == "baseline":
        return result.solver
    return _policy_name(result) if role == "policy" else _search_name(result)


def _policy_name(result: Result) -> str:
    cut_short = result.status == "time_limit"
    if not result.learned:
        return f"a simple rule (the policy {'ran out of time' if cut_short else 'had no choice to make'})"
    return "the learned policy (out of time, and finished by a simple rule)" if cut_short else "the learned policy"


def _search_name(result: Result) -> str:
    if method := result.settings.get(IMPROVED_BY):
        return f"{method}, which went on from our search ({result.solver})"
    if result.built_by_greedy:
        return f"the greedy start of our search ({result.solver})"
    if result.learned:
        from_policy = str(result.settings.get("start")).startswith("learned")
        part = "from the learned policy's answer" if from_policy else "with its learned rule"
        return f"our search {part} ({result.solver})"
    if result.model or not result.settings:  # as an earlier release may have stored it, with no record of what ran
        return f"our search ({result.solver})"
    return f"our search with nothing learned ({result.solver})"


def _standing(comparison: Comparison, verdict: Verdict, result: Result) -> str:
    assert result.objective is not None
    gap = verdict.gap(result.objective)
    if gap == 0:
        return "tied"
    if _is_unfinished_rule(comparison, result):
        return "was cut short, so it cannot be compared"
    if gap is None:
        margin = figure(abs(result.objective))  # the best objective is 0
    else:
        margin = f"under {_LEAST_SHOWN_GAP:.2%}" if gap < _LEAST_SHOWN_GAP else f"{gap:.2%}"
    if result.status == "failed":
        return f"was {margin} worse when it failed"
    if "stopped" in result.settings:
        return f"was {margin} worse when it stopped early"
    if _had_less_time(comparison, result, verdict.winners[0]):
        return f"was {margin} worse, but had less time"
    return f"was {margin} worse"


def _had_less_time(comparison: Comparison, result: Result, winner: Result) -> bool:
    """Under a deadline the limits differ. That matters only to the solvers that run until their limits."""
    if _kind(comparison, result) not in ("search", "library"):
        return False
    its_limit, winners_limit = (float(one.settings.get("time_limit", math.inf)) for one in (result, winner))
    return its_limit < _FAIR_TIME_SHARE * min(winners_limit, winner.seconds)
