"""Measures models on held-out instances, by running the solvers that a job would run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from greedyq.problems.base import Instance, Problem
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.comparison.standings import standings
from greedyq.solvers.results import Comparison


class Contender(NamedTuple):
    solver: str
    options: Options  # with its model and its limits


def percent_gaps(
    problem: Problem[Any], instances: Sequence[Instance], contenders: Mapping[str, Contender]
) -> dict[str, float]:
    """Each contender's mean gap to the best answer of any, in percent. An instance that is repeated gets a new seed."""
    comparisons = []
    for seed, instance in enumerate(instances):
        steps = {}
        for name, (solver, options) in contenders.items():
            (result,) = compare(problem, instance, [solver], replace(options, seed=seed, prove=False)).results
            if result.objective is None:
                raise RuntimeError(f"{solver} has no answer on a held-out instance: {result.reason}")
            steps[name] = replace(result, solver=name)
        comparisons.append(Comparison(problem, list(contenders), steps))
    return {row.solver: 100 * ((row.mean_ratio or 1.0) - 1) for row in standings(comparisons)}
