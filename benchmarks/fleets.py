"""Measures and tunes the search for fleets, on generated instances.

python benchmarks/fleets.py scale              # quality and memory at 10,000 stops
python benchmarks/fleets.py threads            # the gain from a second thread
python benchmarks/fleets.py mixed              # against PyVRP on mixed fleets
python benchmarks/fleets.py tune capacities    # or windows; prints better settings, in about ten minutes
"""

import resource
import sys
from typing import Any
from unittest.mock import patch

import numpy as np

from greedyq.problems.generators import spread
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.vrp import generators
from greedyq.problems.vrp.fleet import Fleet
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.results import Result
from greedyq.solvers.vrp import schedule, settings
from greedyq.solvers.warm import warm_up_problem

_VRP = PROBLEMS["vrp"]
_UNTUNED = {"unit", "mean_demand", "temperature", "price_rate", "allows_lateness"}  # the schedule sets these
_UNTUNED |= {"vehicle_rate", "retry_rate", "penalty", "penalty_per_try", "rebate_per_load"}
_PAIRS = 1500
_PERTURBATION = 0.35  # of each setting's logarithm
_LEARNING_RATE = 4.0
_LARGEST_DIFFERENCE = 0.008


def _run(fleet: Fleet, seconds: float, solver: str = "learned_search", **options: Any) -> Result:
    return compare(_VRP, fleet, [solver], Options(seconds, prove=False, **options)).results[0]


def _cost(result: Result) -> float:
    return result.objective or np.nan


def scale() -> None:
    print("| Stops | Family | Savings | 1 s | 10 s | Peak memory, MB |  (above the cost after 30 s)")
    for size, family in (10_000, "capacities"), (10_000, "windows"):
        fleet = generators.FAMILIES[family](np.random.default_rng(2026), size, 15)
        costs = np.array([_cost(_run(fleet, 60, "savings")), *(_cost(_run(fleet, limit)) for limit in (1, 10, 30))])
        gaps = " | ".join(f"{gap:.2%}" for gap in costs[:-1] / costs[-1] - 1)
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"| {size:,} | {family} | {gaps} | {megabytes:.0f} |", flush=True)


def threads() -> None:
    print("| Stops | Work, two threads / one | Gap on one thread | On two | On one, with 1.6x the time |")
    for size in 1000, 10_000:
        fleet = generators.with_capacities(np.random.default_rng(2026), size, 15)
        variants = (2, 1), (2, 2), (3.2, 1)
        runs = [[_run(fleet, limit, seed=seed, threads=count) for limit, count in variants] for seed in range(2)]
        costs = np.array([list(map(_cost, row)) for row in runs])
        gaps = " | ".join(f"{gap:.3%}" for gap in (costs / costs.min() - 1).mean(axis=0))
        speed = np.mean([float(two.settings["work"]) / float(one.settings["work"]) for one, two, _ in runs])
        print(f"| {size:,} | {speed:.2f}x | {gaps} |", flush=True)


def mixed() -> None:
    print("| Stops | Unserved: ours in 0.5 s | PyVRP in 5 s | Our cost / PyVRP's |")
    for size in range(50, 301, 50):
        fleet = generators.mixed(np.random.default_rng([2026, size]), size)
        ours = _run(fleet, 0.5)
        theirs = _run(fleet, 5, "pyvrp")
        print(f"| {size} | {ours.shortfall} | {theirs.shortfall} | {_cost(ours) / _cost(theirs):.4f} |", flush=True)


def tune(family: str) -> None:
    """Simultaneous perturbation (Spall, 1992): each pair of runs has a new instance, and opposite changes."""
    name = "UNTIMED" if family == "capacities" else "TIMED"
    start = getattr(settings, name)
    fields = [field for field in start._fields if field not in _UNTUNED]
    rng = np.random.default_rng(0)

    def scaled(logarithms: np.ndarray) -> settings.Settings:
        factors = zip(fields, np.exp(logarithms).tolist(), strict=True)
        return start._replace(**{field: getattr(start, field) * factor for field, factor in factors})

    def log_cost(fleet: Fleet, work: int, logarithms: np.ndarray) -> float:
        with patch.object(schedule, name, scaled(logarithms)):
            return np.log(_cost(_run(fleet, 600, work_limit=work)))

    history = [np.zeros(len(fields))]
    for _ in range(_PAIRS):
        fleet = generators.FAMILIES[family](rng, round(spread(rng, 130, 700)))
        work = round(fleet.size * spread(rng, 150, 1000))
        signs = rng.choice([-1, 1], len(fields))
        up, down = (log_cost(fleet, work, history[-1] + change * signs) for change in (_PERTURBATION, -_PERTURBATION))
        difference = np.clip((up - down) / 2, -_LARGEST_DIFFERENCE, _LARGEST_DIFFERENCE)
        history.append(history[-1] - _LEARNING_RATE * difference * signs)
    print(scaled(np.mean(history[-_PAIRS // 3 :], axis=0)))


if __name__ == "__main__":
    warm_up_problem(_VRP, ["learned_search"], "cpu")
    commands: dict[str, Any] = {"scale": scale, "threads": threads, "mixed": mixed, "tune": tune}
    commands[sys.argv[1]](*sys.argv[2:])
