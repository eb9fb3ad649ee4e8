"""What every task's model offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd

from greedyq.models.files import Arrays
from greedyq.prediction.evaluation import Evaluation
from greedyq.prediction.files import ModelFile


class Model(ABC):
    """A trained model, from `greedyq.fit` or `greedyq.load_model`. It carries its baselines, to compare with.

    A task's own options are keyword-only parameters of `fit`, `evaluate` and `predict_table`. The commands and the
    server read those signatures to refuse an option that the task lacks.
    """

    task: ClassVar[str]
    version: ClassVar[int] = 1  # of the arrays and settings in its file; `restore` reads the earlier ones too

    training: dict[str, Any]  # the seed, the device and the seconds of the run that trained it

    # A class method (data, run: TrainingRun, *, options) that trains a model. torch's generator is already seeded.
    fit: ClassVar[Callable[..., "Model"]]

    @abstractmethod
    def evaluate(self, data: Any) -> Evaluation:
        """Score the model and its baselines on rows that have their answers. The model is left as it was."""

    @abstractmethod
    def predict_table(self, data: Any) -> pd.DataFrame:
        """Answer a table of questions with its own columns and the answers beside them."""

    @abstractmethod
    def export(self) -> tuple[Arrays, dict[str, Any]]:
        """Return the arrays and the JSON settings that `restore` needs."""

    @classmethod
    @abstractmethod
    def restore(cls, arrays: Arrays, settings: dict[str, Any], device: str) -> Self:
        """Rebuild a model from what `export` returned."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as one safetensors file."""
        ModelFile(self.task, self.version, *self.export(), self.training).write(Path(path))
