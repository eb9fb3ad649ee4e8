"""The addition task's model: the program with its two functions given and learned, and a network with no program."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from torch import nn

from greedyq.models.files import Arrays
from greedyq.prediction.addition.fitting import added, are_right, train_adder
from greedyq.prediction.addition.networks import SYMBOLS, NoProgram, SymbolRecognizer, recognizer
from greedyq.prediction.addition.program import Addition
from greedyq.prediction.addition.sums import MAX_DIGITS, Sums, read_sums
from greedyq.prediction.answers import beside_questions
from greedyq.prediction.base import Model
from greedyq.prediction.evaluation import Evaluation, Metric, Score
from greedyq.prediction.run import TrainingRun
from greedyq.prediction.training import count_parameters, export_weights, restore_weights
from greedyq.problems.errors import InputError

_METHODS = {"given": "program, functions given", "learned": "program, functions learned", "none": "no program"}
_TIME_SHARES = {"given": 0.4, "learned": 0.5, "none": 1.0}  # of the time that is left when each starts
_MIN_ROWS = 10
_MAX_TRAINING_DIGITS = 64  # the network with no program grows with the length
_MAX_LENGTHS_SHOWN = 6


@dataclass(repr=False)
class AdditionModel(Model):
    """Adds two handwritten numbers of any length. The columns `a` and `b` name rows of `images`, one for each digit."""

    task = "addition"

    networks: dict[str, nn.Module]  # by the keys of `_METHODS`
    functions: str  # "given" or "learned": the program that predicts
    length: int  # digits of the longest number in training
    seconds: dict[str, float]  # to train each network
    device: str

    @classmethod
    def fit(cls, data: Any, run: TrainingRun, *, images: Any = None) -> Self:
        sums = read_sums(data, images, answered=True)
        if len(sums) < _MIN_ROWS:
            raise InputError(f"training needs at least {_MIN_ROWS} additions, and there are {len(sums)}")
        if (length := int(sums.lengths.max())) > _MAX_TRAINING_DIGITS:
            where = sums.rows.place(int(sums.lengths.argmax()))
            raise InputError(f"{where}: training takes numbers of up to {_MAX_TRAINING_DIGITS} digits, not {length:,}")
        sums.rows.warn_of_unused()
        validation, training = np.split(np.random.default_rng(run.seed).permutation(len(sums)), [len(sums) // 10])
        networks, outcomes = _networks(length, run.device), {}
        for name, network in networks.items():
            outcomes[name] = train_adder(
                network, sums, training, validation, run.part(_TIME_SHARES[name]), _METHODS[name]
            )
        # One-digit sums never carry into a column, so neither training nor validation shows what to do with a carry.
        validates_better = length > 1 and outcomes["learned"].error < outcomes["given"].error
        seconds = {name: outcome.seconds for name, outcome in outcomes.items()}
        return cls(networks, "learned" if validates_better else "given", length, seconds, run.device)

    def predict(self, data: Any, images: Any = None) -> np.ndarray:
        """Return each row's sum. The array holds Python's own integers if one is too long for 64 bits."""
        found = self._added(read_sums(data, images, answered=False))
        return np.array(found, np.int64 if max(found) < 2**63 else object)

    def predict_table(self, data: Any, *, images: Any = None) -> pd.DataFrame:
        sums = read_sums(data, images, answered=False)
        return beside_questions(sums.rows, {"prediction": pd.Series(self._added(sums), dtype=object)})

    def evaluate(self, data: Any, *, images: Any = None) -> Evaluation:
        """Compare the shares of sums that are exactly right: in all, and at each length if there are a few."""
        sums = read_sums(data, images, answered=True)
        groups = {"accuracy": sums.lengths > 0}
        if 1 < len(lengths := np.unique(sums.lengths)) <= _MAX_LENGTHS_SHOWN:
            groups |= {f"{length} digit{'s' * int(length > 1)}": sums.lengths == length for length in lengths}
        scores = []
        for name in sorted(self.networks, key=lambda name: name != self.functions):
            network, right = self.networks[name], np.zeros(len(sums), np.bool_)
            rows = np.flatnonzero(sums.lengths <= (self.length if name == "none" else MAX_DIGITS))
            right[rows] = are_right(network, sums, rows, self.device)
            figures = {group: float(right[members].mean()) for group, members in groups.items()}
            scores.append(Score(_METHODS[name], figures, count_parameters(network), self.seconds[name], name == "none"))
        notes = [f"The model predicts with the functions {self.functions}."]
        if lengths[-1] > self.length:
            notes.append(
                f"With no program, numbers longer than the {self.length}-digit ones of training count as wrong."
            )
            notes += ["One-digit sums cannot teach the learned functions to add a carry."] * (self.length == 1)
        return Evaluation(f"addition: {len(sums):,} sums", [Metric(group, True) for group in groups], scores, notes)

    def _added(self, sums: Sums) -> list[int]:
        return added(self.networks[self.functions], sums, np.arange(len(sums)), self.device)

    def export(self) -> tuple[Arrays, dict[str, Any]]:
        arrays: Arrays = {}
        for name, network in self.networks.items():
            arrays |= export_weights(network, name)
        return arrays, {"functions": self.functions, "length": self.length, "seconds": self.seconds}

    @classmethod
    def restore(cls, arrays: Arrays, settings: dict[str, Any], device: str) -> Self:
        if settings["functions"] not in ("given", "learned") or not 1 <= settings["length"] <= _MAX_TRAINING_DIGITS:
            raise ValueError("functions or length is out of range")
        networks = _networks(settings["length"], device)
        for name, network in networks.items():
            restore_weights(network, arrays, name)
        return cls(networks, settings["functions"], settings["length"], settings["seconds"], device)


def _networks(length: int, device: str) -> dict[str, nn.Module]:
    return {
        "given": Addition(recognizer(), learn_functions=False).to(device),
        "learned": Addition(SymbolRecognizer(), learn_functions=True, symbols=SYMBOLS).to(device),
        "none": NoProgram(length).to(device),
    }
