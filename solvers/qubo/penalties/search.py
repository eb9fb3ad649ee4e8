"""Simulated annealing by chains of flips that keep a model's constraints."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np

from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices, reals
from greedyq.problems.kernels.rng import seeded_state
from greedyq.solvers.base import Search
from greedyq.solvers.budget import Budget
from greedyq.solvers.qubo.penalties.chains import Walk, metropolis
from greedyq.solvers.qubo.penalties.model import PenaltyModel

_STEP_WORK = 500  # between two yields
_CALL_WORK = 20
_SWEEP_WORK_PER_VARIABLE = 0.04  # for planning
_DESCENT_SWEEPS = 10
_RUN_SWEEPS = 2000  # time for k times as many goes to the square root of k runs
_MIN_STEPS_PER_RUN = 40
_SAMPLED_CHAINS = 2000
# A run cools between the temperatures at which these fractions of the chains would leave a local optimum uphill.
_HOT_ACCEPTANCE, _COLD_ACCEPTANCE = 0.05, 3e-4
_HOT_ACCEPTANCE_WITH_SLACK = 0.01  # most chains break an inequality, and heat only empties it
_MELTING_ACCEPTANCE = 0.4  # for every third run, in case only a penalty leads from one feasible region to another
_QUENCH_FROM = 0.97  # the fraction of a run after which no loss is accepted
_CANDIDATES = 300
_TIE = 1e-12  # relative to the largest field; a smaller change in energy is rounding error
_NO_BARRIERS = np.zeros(0)


class ChainAnnealing(Search[Graph]):
    """Its temperatures come from the barriers of whole chains, in which a sufficient penalty plays no part."""

    method = "annealing by swaps that keep the constraints"

    def __init__(self, model: PenaltyModel, start: Indices, seed: int, budget: Budget) -> None:
        self._model = model
        self._budget = budget
        self._rng_state = seeded_state(seed)
        self._best = model.project(start)
        self._walk = _walk(model, self._best.copy())
        self._behind = 0.0  # by how much the current energy exceeds the best
        self.hot = 0.0  # the temperature at which the first run began

    def best(self) -> Indices:
        return self._model.lift(self._best)

    def candidates(self) -> Iterator[Indices]:
        """The solutions on a cold walk from the best one. A single flip would only break a constraint."""
        self._walk = _walk(self._model, self._best.copy())
        self._behind = 0.0
        (cold,) = self._temperatures(_COLD_ACCEPTANCE)
        for _ in range(_CANDIDATES):
            self._step(cold, _SWEEP_WORK_PER_VARIABLE * _SAMPLED_CHAINS)
            yield self._model.lift(self._walk.state)

    def steps(self) -> Iterator[bool]:
        budget = self._budget
        sweep_work = _SWEEP_WORK_PER_VARIABLE * len(self._best)
        while budget.work < _DESCENT_SWEEPS * sweep_work:
            yield self._step(0.0, min(_STEP_WORK, sweep_work * _DESCENT_SWEEPS))
        runs = max(1, round((budget.expected_work / (sweep_work * _RUN_SWEEPS)) ** 0.5))
        quota = min(_STEP_WORK, budget.expected_work / runs / _MIN_STEPS_PER_RUN)
        usual = _HOT_ACCEPTANCE_WITH_SLACK if self._model.slacks else _HOT_ACCEPTANCE
        for acceptance in cycle((usual, usual, _MELTING_ACCEPTANCE)):
            began = budget.used
            end = min(1.0, (round(began * runs) + 1) / runs)
            hot, cold = self._temperatures(acceptance, _COLD_ACCEPTANCE)
            self.hot = self.hot or hot
            while (progress := (budget.used - began) / max(end - began, 1e-9)) < 1:
                temperature = hot * (cold / hot) ** progress if progress < _QUENCH_FROM else 0.0
                yield self._step(temperature, quota)
            yield self._step(0.0, quota)

    def _temperatures(self, *acceptances: float) -> list[float]:
        """The temperature for each of these fractions, from a sample of the current solution's barriers."""
        barriers = np.empty(_SAMPLED_CHAINS)
        self._step(0.0, 0.0, barriers)
        uphill = barriers[barriers > _TIE * np.abs(self._walk.fields).max()]
        return [_temperature(uphill, acceptance) if len(uphill) else 1.0 for acceptance in acceptances]

    def _step(self, temperature: float, quota: float, barriers: Reals = _NO_BARRIERS) -> bool:
        self._behind, improved, work = metropolis(
            self._model.energy,
            self._model.grid,
            self._walk,
            self._best,
            self._behind,
            float(temperature),
            float(quota),
            self._rng_state,
            barriers,
        )
        self._budget.work += work + _CALL_WORK
        return improved


def _temperature(barriers: Reals, acceptance: float) -> float:
    """The temperature at which this fraction of the moves is accepted, by bisection on a logarithmic scale."""
    low, high = barriers.min() / 20, barriers.max()
    while high > 1.05 * low:
        middle = low * (high / low) ** 0.5
        if np.exp(-barriers / middle).mean() < acceptance:
            low = middle
        else:
            high = middle
    return float(high)


def _walk(model: PenaltyModel, state: Flags) -> Walk:
    values = state.astype(np.float64)
    fields = model.objective.linear + model.objective.couplings @ values
    shortfalls = model.penalties.targets - model.penalties.coefficients @ values
    line_of = model.grid.line_of
    sides, variables = np.nonzero(line_of >= 0)
    lines = line_of[sides, variables]
    order = np.lexsort((~state[variables], lines))
    places = np.full_like(line_of, -1)
    places[sides[order], variables[order]] = np.arange(len(order))
    ones = indices(np.bincount(lines, values[variables]))
    return Walk(state, reals(fields), reals(shortfalls), indices(variables[order]), places, ones)
