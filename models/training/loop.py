"""The training loop: collect experience, take gradient steps, validate, and keep the best weights."""

import json
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from tqdm import tqdm

from greedyq.models.architecture import Architecture, Weights
from greedyq.models.files import CheckpointError, read_arrays, snapshot_of, write_arrays
from greedyq.models.training.config import Config
from greedyq.models.training.experience import Teacher, Transition, experience
from greedyq.models.training.learner import Learner
from greedyq.models.training.user_graphs import UserGraphs
from greedyq.models.training.validation import Validation
from greedyq.problems.base import Instance
from greedyq.problems.registry import TRAINED

_RANGE_SAMPLE = 500  # generated instances that the card's `training_range` is measured on
_WARM_UP_STEPS = 100  # gradient steps over which the learning rate rises to its peak


@dataclass
class _Record:
    """The progress of a run. Snapshots store these field names."""

    steps: int = 0  # gradient steps taken
    seconds: float = 0.0  # time spent in epochs, without validation
    curve: list[tuple[int, float]] = field(default_factory=list)  # (steps, mean validation ratio) after each epoch
    best: dict[str, Any] = field(default_factory=dict)  # the validation results of the weights that are kept
    # Whether the next validation replaces `best` even if it is worse. The warm start leaves V untrained, so this holds
    # until `best` comes from the second half of the Q-learning phase that follows it.
    warming: bool = True

    def progress(self, config: Config) -> float:
        """The fraction of the run that is complete."""
        return self.steps / config.steps if config.minutes is None else self.seconds / (60 * config.minutes)


def train(
    config: Config,
    teacher: Teacher,
    out: Path,
    command: str,
    device: str = "cpu",
    user_graphs: UserGraphs | None = None,
) -> dict[str, Any]:
    """Write the best policy so far to `out` after every epoch, and return its card.

    A snapshot beside `out` lets the same call resume after an interruption. Each epoch has its own random stream and
    replay memory, so a resumed run ends with the same weights as an uninterrupted one, unless `config.minutes` is set.
    `command` is the command line, which the card records. With `user_graphs`, the run fine-tunes on those.
    """
    torch.set_num_threads(1)  # the batches are too small to gain from more
    observation_spec = TRAINED[config.problem].environment.observation_specs[-1]
    learner = Learner(
        config,
        Architecture(observation_spec, config.width, config.rounds, config.form),
        device,
        user_graphs.start if user_graphs else None,
    )
    identity = {"problem": config.problem, "feature_version": observation_spec.version, "config": asdict(config)}
    card = {**identity, "command": command, "training_range": _training_range(config, user_graphs)}
    identity |= {"graphs": user_graphs.digest()} if user_graphs else {}
    snapshot = snapshot_of(out)
    record, best = _resume(snapshot, identity, learner) if snapshot.exists() else (_Record(), {})
    validation = Validation(config, user_graphs)

    bar_format = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    with tqdm(total=1.0, initial=record.progress(config), bar_format=bar_format, disable=None) as bar:
        if record.steps:
            bar.write(f"resuming from step {record.steps}")
        while record.progress(config) < 1:
            _run_epoch(config, learner, teacher, record, bar, user_graphs)
            by_family = validation.ratios(learner.target)
            ratio = round(float(np.mean(list(by_family.values()))), 5)
            record.curve.append((record.steps, ratio))
            if record.warming or ratio <= record.best["ratio_to_greedy"]:
                record.warming = record.progress(config) < (1 + config.warm_start) / 2
                record.best = {"steps": record.steps, "ratio_to_greedy": ratio, "by_family": by_family}
                best = {name: array.copy() for name, array in learner.target.weights.items()}
            bar.write(f"step {record.steps:>7}  {ratio:.4f} of greedy  (best {record.best['ratio_to_greedy']:.4f})")
            card |= {"training_seconds": round(record.seconds), "validation": {**record.best, "curve": record.curve}}
            write_arrays(out, best, card)
            if record.progress(config) < 1:
                kept = {f"best/{name}": array for name, array in best.items()}
                write_arrays(snapshot, learner.state() | kept, {"run": identity, "record": asdict(record)})
    snapshot.unlink(missing_ok=True)
    return card


def _run_epoch(
    config: Config, learner: Learner, teacher: Teacher, record: _Record, bar: tqdm, user_graphs: UserGraphs | None
) -> None:
    started = time.perf_counter() - record.seconds
    rng = np.random.default_rng([config.seed, 1 + len(record.curve)])
    for transitions in islice(_batches(config, learner, teacher, record, rng, user_graphs), config.epoch):
        rate = config.learning_rate * min((record.steps + 1) / _WARM_UP_STEPS, 1 - record.progress(config))
        loss = learner.step(transitions, rate)
        record.steps += 1
        record.seconds = time.perf_counter() - started
        bar.set_postfix_str(f"loss {loss:.4f}", refresh=False)
        bar.update(min(1.0, record.progress(config)) - bar.n)
        if record.progress(config) >= 1:
            break


def _batches(
    config: Config, learner: Learner, teacher: Teacher, record: _Record, rng: Generator, user_graphs: UserGraphs | None
) -> Iterator[list[Transition]]:
    """Fill the replay memory using the target network, yield it in `config.reuse` shuffled sweeps, and repeat."""
    instances = _instances(config, rng, user_graphs)
    while True:
        # In a run measured in steps, the last fill always has trials, so that V is trained however short the run is.
        last = config.minutes is None and record.steps + config.reuse * config.replay / config.batch >= config.steps
        trials = last or record.progress(config) >= config.warm_start
        replay = list(islice(experience(config, instances, teacher, learner.target, rng, trials), config.replay))
        slots = np.concatenate([rng.permutation(len(replay)) for _ in range(config.reuse)])
        for first in range(0, len(slots), config.batch):
            yield [replay[slot] for slot in slots[first : first + config.batch]]


def _instances(config: Config, rng: Generator, user_graphs: UserGraphs | None) -> Iterator[Instance]:
    problem = TRAINED[config.problem]
    while True:
        size = int(np.exp(rng.uniform(np.log(config.smallest), np.log(config.largest + 1))))
        size *= 5 if config.giants and rng.random() < config.giants else 1
        yield (
            user_graphs.draw(config, rng) if user_graphs else problem.generate(rng, rng.choice(problem.families), size)
        )


def _resume(snapshot: Path, identity: dict[str, Any], learner: Learner) -> tuple[_Record, Weights]:
    arrays, card = read_arrays(snapshot)
    if card.get("run") != json.loads(json.dumps(identity)):
        raise CheckpointError(
            f"{snapshot}: from a run with other settings; use those to resume, or delete it to start again"
        )
    learner.restore(arrays)
    best = {name.removeprefix("best/"): array for name, array in arrays.items() if name.startswith("best/")}
    return _Record(**card["record"]), best


def _training_range(config: Config, user_graphs: UserGraphs | None) -> dict[str, list[float]]:
    """Return [minimum, maximum] of each trait, over the user's training instances or a sample of generated ones."""
    rng = np.random.default_rng(config.seed)
    sample = [
        instance.traits()
        for instance in (user_graphs.training if user_graphs else islice(_instances(config, rng, None), _RANGE_SAMPLE))
    ]
    return {name: [round(pick(traits[name] for traits in sample), 1) for pick in (min, max)] for name in sample[0]}
