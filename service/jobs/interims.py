"""Keeps a solver's answer from getting worse once a client may have seen it.

A solver can end below its own interim answer if it fails, or if it runs again after its worker was lost.
"""

from dataclasses import replace

from greedyq.solvers.results import Result, ties


def is_better(result: Result, other: Result | None, sign: int) -> bool:
    """Whether `result` has an answer that beats `other`'s by more than rounding. `sign` is the problem's."""
    if result.objective is None:
        return False
    if other is None or other.objective is None:
        return True
    if result.shortfall != other.shortfall:
        return result.shortfall < other.shortfall
    return sign * (result.objective - other.objective) < 0 and not ties(result.objective, other.objective)


def no_worse_than(interim: Result | None, final: Result, sign: int) -> Result:
    """The final result, with the interim answer in place of its own if that is better."""
    if interim is None or not is_better(interim, final, sign):
        return final
    if final.status == "skipped":
        return interim
    if final.status == "failed":
        return replace(interim, status="failed", reason=final.reason)
    seconds = max(final.seconds, interim.seconds)
    answer = {name: getattr(interim, name) for name in ("objective", "solution", "shortfall", "trace")}
    return replace(final, seconds=seconds, **answer)
