"""The training loop: act, remember, learn, validate, and keep the best."""

import json
import time
from collections import deque
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from greedyq.models.checkpoint import CheckpointError, read_arrays, write_arrays
from greedyq.models.training.config import Config
from greedyq.models.training.experience import experience, training_instance
from greedyq.models.training.learner import Learner
from greedyq.models.training.own import OwnGraphs
from greedyq.models.training.validation import Validation
from greedyq.models.weights import Architecture, Weights
from greedyq.problems.registry import PROBLEMS

_WARM_UP_STEPS = 100


@dataclass
class _Record:
    steps: int = 0
    seconds: float = 0.0
    curve: list[tuple[int, float]] = field(default_factory=list)  # (steps, mean validation ratio)
    best: dict[str, Any] = field(default_factory=dict)

    def progress(self, config: Config) -> float:
        return self.steps / config.steps if config.minutes is None else self.seconds / (60 * config.minutes)


def train(config: Config, out: Path, command: str, device: str = "cpu", own: OwnGraphs | None = None) -> dict[str, Any]:
    """Write the best policy so far to `out` after every epoch, and return its card.

    A snapshot beside `out` lets the same call carry on after an interruption. Each epoch has its own random
    stream and replay memory, so a resumed run of so many steps ends with the same weights as an unbroken one.
    """
    torch.set_num_threads(1)  # the batches are too small to gain from more
    signature = PROBLEMS[config.problem].process.signature
    learner = Learner(config, Architecture(signature, config.width, config.rounds), device, own.start if own else None)
    identity = {"problem": config.problem, "feature_version": signature.version, "config": asdict(config)}
    card = {**identity, "command": command, "training_range": _training_range(config, own)}
    identity |= {"graphs": own.digest()} if own else {}
    snapshot = out.with_name(f"{out.name}.snapshot")
    record, best = _resume(snapshot, identity, learner) if snapshot.exists() else (_Record(), {})
    validation = Validation(config, own)

    layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    with tqdm(total=1.0, initial=record.progress(config), bar_format=layout, disable=None) as bar:
        while record.progress(config) < 1:
            _run_epoch(config, learner, record, bar, own)
            by_family = validation.ratios(learner.target)
            ratio = round(float(np.mean(list(by_family.values()))), 5)
            record.curve.append((record.steps, ratio))
            if not best or ratio <= record.best["ratio_to_greedy"]:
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


def _run_epoch(config: Config, learner: Learner, record: _Record, bar: tqdm, own: OwnGraphs | None) -> None:
    started = time.perf_counter() - record.seconds
    rng = np.random.default_rng([config.seed, 1 + len(record.curve)])
    transitions = experience(config, learner.target, rng, own)
    replay = deque(islice(transitions, config.replay // 4), maxlen=config.replay)
    for _ in range(config.epoch):
        replay.extend(islice(transitions, config.fresh))
        rate = config.learning_rate * min((record.steps + 1) / _WARM_UP_STEPS, 1 - record.progress(config))
        loss = learner.step([replay[slot] for slot in rng.integers(len(replay), size=config.batch)], rate)
        record.steps += 1
        record.seconds = time.perf_counter() - started
        bar.set_postfix_str(f"loss {loss:.4f}", refresh=False)
        bar.update(min(1.0, record.progress(config)) - bar.n)
        if record.progress(config) >= 1:
            break


def _resume(snapshot: Path, identity: dict[str, Any], learner: Learner) -> tuple[_Record, Weights]:
    arrays, card = read_arrays(snapshot)
    if card.get("run") != json.loads(json.dumps(identity)):
        raise CheckpointError(f"{snapshot}: from a run with other settings; repeat those, or delete it to start anew")
    learner.restore(arrays)
    best = {name.removeprefix("best/"): array for name, array in arrays.items() if name.startswith("best/")}
    return _Record(**card["record"]), best


def _training_range(config: Config, own: OwnGraphs | None) -> dict[str, list[float]]:
    """The least and the greatest of each trait, in a sample of training instances."""
    rng = np.random.default_rng(config.seed)
    sample = [
        instance.traits()
        for instance in (own.training if own else (training_instance(config, rng) for _ in range(500)))
    ]
    return {name: [round(pick(traits[name] for traits in sample), 1) for pick in (min, max)] for name in sample[0]}
