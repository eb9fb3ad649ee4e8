"""Works out `learned` for a result that was stored before results had that field.

Such a result names its solver's model whether or not the weights ran. It counts as learned only if its other fields
show that they did. It loses its `model` only if they show that they did not.
"""

from collections.abc import Mapping
from typing import Any

# How `settings.method` begins for the searches that also count work outside their replicas.
_CLIQUE_METHOD = "branch and bound"
_QUADRATIC_METHOD = "annealed replicas of the cut"


def with_learned(result: dict[str, Any]) -> dict[str, Any]:
    """Take and return the fields of an `Outcome`."""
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
