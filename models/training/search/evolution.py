"""Optimizes an update rule's weights with CMA-ES (Hansen, 2016)."""

import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import cma
import numpy as np
from scipy.stats import rankdata
from tqdm import tqdm

from greedyq.models.files import CheckpointError, read_arrays, write_arrays
from greedyq.models.training.search.config import SearchConfig, Stage
from greedyq.models.training.search.fitness import DenseTrial, Trial
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.spins import PottsSystem, SpinSystem
from greedyq.problems.kernels.arrays import Reals

# A weight's step size is that of its coefficient times that of its feature. The orders are those of `update_rule.py`.
# A step of 0 leaves a weight alone: with spins of -1 and 1, the rule must treat both alike, as the problem does.
_LEARNED_STEPS = {
    False: (0.6, 0.3, 0.4, 0, 0.3, 0.1, 0, 0.07, 0.04),
    True: (0.6, 0.4, 0.5, 1.0, 0.4, 0.6, 0.3, 0.07, 0.02),
}
_ANNEALING_STEPS = {False: (0.05, 0), True: (0.025, 0.04)}
_POTTS_LEARNED_STEPS = 0.6, 0.3, 0.4, 0.4, 0, 0.35, 0, 0, 0.04
_POTTS_ANNEALING_STEPS = 0.05, 0.03
_FEATURE_STEPS = 1, 0.7, 0.5, 0.3, 0.5, 0.3, 0.4, 0, 0
_LONG_RUN_FEATURE_STEPS = 0, 0, 0, 0, 0, 0, 0, 1, 0.7
_DENSE_FEATURE_STEPS = 0.5, 0.35, 0.25, 0.15, 0, 0, 0, 0, 0
_NODE_STEPS = {False: (0.3, 0.2, 0), True: (0.3, 0.2, 0.1)}

# The fitness is noisy. So the mean moves only part of the way in each generation, the spread follows a fixed schedule
# where CMA-ES would shrink it too soon, and the result is the average of the last means.
_OPTIONS = {"CMA_cmean": 0.6, "CMA_mirrors": 1, "AdaptSigma": False, "verbose": -9, "seed": np.nan}
_AVERAGED_SHARES = {"main": 0.2, "long": 0.9, "dense": 0.2}  # the weights for long runs start near their best values
_SNAPSHOT_SECONDS = 20


class _Strategy:
    """CMA-ES over the weights of a rule. Its state follows from the seed and the fitnesses that it was told."""

    def __init__(self, start: UpdateRule, system: SpinSystem, config: SearchConfig, stage: Stage) -> None:
        by_coefficient = (_LEARNED_STEPS if start.learned else _ANNEALING_STEPS)[system.binary]
        if isinstance(system, PottsSystem):
            by_coefficient = _POTTS_LEARNED_STEPS if start.learned else _POTTS_ANNEALING_STEPS
        if stage == "long":
            self._steps = np.append(np.outer(by_coefficient, _LONG_RUN_FEATURE_STEPS), 0 * start.node_weights)
        else:
            by_feature = _DENSE_FEATURE_STEPS if stage == "dense" else _FEATURE_STEPS
            self._steps = np.append(np.outer(by_coefficient, by_feature), _NODE_STEPS[system.binary])
        self._start, self._config, self._means = start, config, [np.zeros(np.count_nonzero(self._steps))]
        self._averaged_share = _AVERAGED_SHARES[stage]
        rng = np.random.default_rng([config.seed, *b"candidates"])
        options = _OPTIONS | {"popsize": config.population, "randn": lambda *shape: rng.standard_normal(shape)}
        self._cma = cma.CMAEvolutionStrategy(self._means[0], config.first_spread, options)

    def ask(self, progress: float) -> list[UpdateRule]:
        self._cma.sigma = np.interp(progress, (0, 1), (self._config.first_spread, self._config.last_spread))
        self._points = self._cma.ask()
        return [self._rule(point) for point in self._points]

    def tell(self, losses: Reals) -> None:
        self._cma.tell(self._points, losses.tolist())
        self._means.append(self._cma.mean.copy())

    def result(self) -> UpdateRule:
        return self._rule(np.mean(self._means[-1 - int(self._averaged_share * len(self._means)) :], axis=0))

    def _rule(self, point: Reals) -> UpdateRule:
        weights = np.append(self._start.coefficients, self._start.node_weights)
        weights[self._steps != 0] += point * self._steps[self._steps != 0]
        coefficients, node_weights = np.split(weights, [self._start.coefficients.size])
        coefficients = coefficients.reshape(self._start.coefficients.shape)
        return replace(self._start, coefficients=coefficients, node_weights=node_weights)


def evolve(
    start: UpdateRule, systems: Sequence[SpinSystem], config: SearchConfig, snapshot: Path, stage: Stage = "main"
) -> tuple[UpdateRule, float]:
    """Return the trained rule and the seconds that it took. Resumes from `snapshot` if that file exists.

    A candidate's loss is the sum of its ranks over the generation's trials, so every kind of graph counts equally.
    A snapshot holds only the losses of each generation, from which the strategy's state is rebuilt.
    """
    strategy = _Strategy(start, systems[0], config, stage)
    draw = DenseTrial.draw if stage == "dense" else Trial.draw
    identity = {"search": asdict(config), "arcs": sum(len(system.neighbors) for system in systems)}
    history, seconds = _read_snapshot(snapshot, identity)  # a row for each generation: its progress, then its losses
    for row in history:
        strategy.ask(row[0])
        strategy.tell(row[1:])
    began, saved = time.monotonic() - seconds, seconds
    with tqdm(total=100, desc=config.problem, bar_format="{l_bar}{bar}| {elapsed}", disable=None) as bar:
        while (progress := seconds / 60 / config.minutes if config.minutes else len(history) / config.steps) < 1:
            bar.update(int(100 * progress) - bar.n)
            rng = np.random.default_rng([config.seed, len(history), *b"trials"])
            trials = [draw(systems[at], config, rng) for at in rng.integers(len(systems), size=config.trials)]
            rules = strategy.ask(progress)
            losses = np.sum([rankdata([-trial.value(rule) for rule in rules]) for trial in trials], axis=0)
            strategy.tell(losses)
            history.append(np.append(progress, losses))
            seconds = time.monotonic() - began
            if seconds - saved > _SNAPSHOT_SECONDS:
                write_arrays(snapshot, {"history": np.array(history)}, identity | {"seconds": seconds})
                saved = seconds
    return strategy.result(), seconds


def _read_snapshot(snapshot: Path, identity: dict[str, object]) -> tuple[list[Reals], float]:
    if not snapshot.exists():
        return [], 0.0
    arrays, card = read_arrays(snapshot)
    if any(card.get(name) != value for name, value in identity.items()):
        raise CheckpointError(f"{snapshot}: it is from a run with other settings or graphs; delete it to start again")
    return list(arrays["history"]), card["seconds"]
