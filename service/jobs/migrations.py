"""Converts what earlier releases stored to the present formats."""

from collections.abc import Mapping
from itertools import accumulate
from typing import Any

# How `settings.method` begins for the searches that also count work outside their replicas.
_CLIQUE_METHOD = "branch and bound"
_QUADRATIC_METHOD = "annealed replicas of the cut"


def solution_from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Version 1 has a field for each detail, and a tour's legs only as their costs."""
    nodes = stored["nodes"]
    details = {name: stored.get(name) for name in ("walk", "covered_by", "gains", "standard_error")}
    if (costs := stored.get("leg_costs")) is not None:
        totals = [*accumulate(costs[:-1]), stored["objective"]]
        legs = zip(nodes, nodes[1:] + nodes[:1], costs, totals, strict=False)
        details["legs"] = [dict(zip(("start", "end", "cost", "total"), leg, strict=True)) for leg in legs]
    return {
        "objective": stored["objective"],
        "nodes": nodes,
        "details": {name: value for name, value in details.items() if value is not None},
        "others": stored.get("others", []),
    }


def with_learned(result: dict[str, Any]) -> dict[str, Any]:
    """Add `learned` to an `Outcome` that was stored without it.

    Such an outcome names its solver's model whether or not the weights ran. It counts as learned only if its other
    fields show that they did. It loses its `model` only if they show that they did not.
    """
    if "learned" in result:
        return result
    took_part = _weights_took_part(result) if result.get("model") else False
    return result | {"learned": bool(took_part), "model": None if took_part is False else result["model"]}


def _weights_took_part(result: Mapping[str, Any]) -> bool | None:
    """None if the result does not show it."""
    settings, status = result.get("settings", {}), result["status"]
    if "start" in settings:
        return _search_used_weights(result)
    if status == "time_limit":  # the policy was cut short; without a `share` it never began
        return None if "share" in settings else False
    return status in ("ok", "optimal")


def _search_used_weights(result: Mapping[str, Any]) -> bool | None:
    settings = result["settings"]
    if settings["start"] == "learned" or "replicas" in settings:
        return True
    if settings["start"].startswith("learned"):  # the policy was cut short
        return None
    if settings["start"] == "initial_solution" and "replicas" not in settings.get("method", ""):
        return None  # the policy ran, or was cut short, before the user's solution was chosen
    if "work" not in settings:  # only an earlier, shorter run of the search can have improved the start
        return None if len(result.get("trace", ())) > 1 else False
    if not settings["work"]:
        return False
    if settings["method"].startswith(_CLIQUE_METHOD):
        return None
    if settings["method"].startswith(_QUADRATIC_METHOD) and result["status"] == "optimal":
        return None  # the reductions may have left nothing for the replicas
    return True
