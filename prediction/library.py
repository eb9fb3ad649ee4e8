"""`greedyq.fit` and `greedyq.load_model`."""

import inspect
import json
import math
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from importlib.util import find_spec
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

from greedyq.models.device import Device, resolve_device
from greedyq.models.files import CheckpointError, read_bytes
from greedyq.prediction.base import Model
from greedyq.prediction.files import ModelFile
from greedyq.prediction.registry import TASKS, MissingExtraError
from greedyq.prediction.run import TrainingRun
from greedyq.problems.errors import InputError, quoted

_EXTRA_MODULES = "torch", "torch_geometric", "rdkit", "sklearn", "implicit"


def model_class(task: str) -> type[Model]:
    if task not in TASKS:
        raise InputError(f"task: {quoted(task)} is not one of {', '.join(TASKS)}")
    if missing := [name for name in _EXTRA_MODULES if find_spec(name) is None]:
        raise MissingExtraError(
            f"prediction needs the `prediction` extra, and {missing[0]} is not installed: "
            "in a clone, pip install '.[prediction]'"
        )
    return getattr(import_module(f"greedyq.prediction.{task}.model"), TASKS[task])


def fit(
    data: Any,
    task: str,
    *,
    minutes: float = 10,
    seed: int = 0,
    epochs: int | None = None,
    device: Device = "auto",
    progress: bool | None = None,
    **options: Any,
) -> Any:
    """Train a model and its baselines. Some of the rows are held out to validate on.

    Args:
        data: A table: a path, a DataFrame, a list of dicts or a dict of columns. docs/prediction.md has the columns.
        task: "property", "events", "facts" or "addition".
        minutes: The time limit. Training ends sooner once validation stops improving.
        seed: On one machine's CPU, a run that the time limit does not hurry gives the same model for the same seed.
        epochs: The most passes over the data. Each task has its own default.
        device: "auto" takes a CUDA GPU if there is one.
        progress: Whether to show progress on standard error. By default it is shown in a terminal or a notebook.
        options: The task's own, such as `target` and `form` for "property", or `images` for "addition".

    Raises:
        InputError: The data or an option is invalid.
        ImportError: The `prediction` extra is not installed.
    """
    if not isinstance(minutes, Real) or not 0 < minutes < math.inf:
        raise InputError(f"minutes: {quoted(minutes)} is not a number above 0")
    if not isinstance(seed, Integral) or not 0 <= seed < 2**63:
        raise InputError(f"seed: {quoted(seed)} is not a whole number from 0")
    if epochs is not None and (not isinstance(epochs, Integral) or epochs < 1):
        raise InputError(f"epochs: {quoted(epochs)} is not a whole number from 1")
    if progress is None:
        progress = sys.stderr.isatty() or "ipykernel" in sys.modules
    kind = model_class(task)
    check_options(task, kind.fit, options)
    return fit_within(TrainingRun(minutes, int(seed), resolve_device(device), epochs, progress), kind, data, **options)


def fit_within(run: TrainingRun, kind: type[Model], data: Any, /, **options: Any) -> Any:
    """Seed torch and train, leaving the caller's random state as it was."""
    import torch

    with torch.random.fork_rng(devices=[] if run.device == "cpu" else [0]), torch.enable_grad():
        torch.manual_seed(run.seed)
        model = kind.fit(data, run, **options)
    model.training = {"seed": run.seed, "device": run.device, "seconds": round(run.elapsed, 1)}
    return model


def load_model(path: str | PathLike[str], device: Device = "auto") -> Any:
    """Read a file that a model's `save` or `greedyq fit` wrote. No code in the file can run."""
    return restore(ModelFile.parse(read_bytes(Path(path)), str(path)), str(path), device)


def restore(file: ModelFile, origin: str, device: Device) -> Model:
    """Errors name `origin`."""
    kind, resolved = model_class(file.task), resolve_device(device)
    if not 1 <= file.version <= kind.version:
        raise CheckpointError(
            f"{origin}: {file.task} version {file.version}, but this release reads up to {kind.version}"
        )
    try:
        model = kind.restore(file.arrays, file.settings, resolved)
    except (LookupError, TypeError, ValueError, RuntimeError) as error:
        raise CheckpointError(f"{origin}: the arrays do not match the card: {quoted(str(error))}") from error
    model.training = file.training
    return model


def use_threads(count: int) -> None:
    """Set how many threads torch uses in this process."""
    import torch

    torch.set_num_threads(count)


def after(model: Model, history: Any) -> Model:
    """Let the model take in the rows of `history`, unless that is None, and return it."""
    if history is not None:
        if not hasattr(model, "observe"):
            raise InputError(f"history is for events and facts, and this model is for {model.task}")
        try:
            model.observe(history)
        except InputError as error:
            raise InputError(f"history: {error}") from error
    return model


def predict_records(model: Model, data: Any, history: Any = None, **options: Any) -> list[dict[str, Any]]:
    """Answer a table of questions with rows that JSON can hold. The command and the server both give these."""
    check_options(model.task, model.predict_table, options)
    table = after(model, history).predict_table(data, **options)
    plain = table.astype(object).where(table.notna(), None).to_dict("records")
    return json.loads(json.dumps(plain, default=str))


def check_options(task: str, method: Callable[..., Any], given: Iterable[str]) -> None:
    """Refuse any option that is not a keyword-only parameter of `method`."""
    known = [name for name, one in inspect.signature(method).parameters.items() if one.kind == one.KEYWORD_ONLY]
    if unknown := [name for name in given if name not in known]:
        raise InputError(f"{quoted(unknown[0])} is not an option of {task} here; it has {', '.join(known) or 'none'}")
