"""Runs a prediction job's one step, in a worker's child process. Only this loads the `prediction` extra."""

import time
from typing import NamedTuple

from greedyq.models.device import Device, resolve_device
from greedyq.models.files import CheckpointError
from greedyq.problems.errors import InputError
from greedyq.service.jobs.records import PREDICT, Outcome, Predictions, PredictionSpec, unpack_files

_MAX_REASON = 2000  # characters, which the room that a job reserves allows for


class PredictionItem(NamedTuple):
    spec: PredictionSpec
    packed: bytes  # from `pack_files`
    threads: int


def predict(item: PredictionItem, device: Device) -> tuple[Outcome, str]:
    """Return the step's outcome, and its `Predictions` as JSON. That is empty if the step failed."""
    from greedyq.prediction import library
    from greedyq.prediction.files import ModelFile
    from greedyq.prediction.registry import MissingExtraError

    spec, packed, threads = item
    began, files = time.monotonic(), unpack_files(packed)
    name = str(spec.model).rpartition("@")[0]
    outcome, stored = Outcome(solver=PREDICT, status="failed", threads=threads), ""
    try:
        model = library.restore(ModelFile.parse(files.pop("model"), name), name, device)
        library.use_threads(threads)
        options = spec.model_dump(include={"k", "exclude_seen"}, exclude_defaults=True)
        rows = library.predict_records(model, files.pop("data"), **files, **options)
        outcome.status, outcome.device, stored = "ok", resolve_device(device), Predictions(rows=rows).model_dump_json()
        outcome.model = spec.model
        outcome.learned = True
    except MissingExtraError as error:
        outcome.reason = f"the worker cannot run it: {error}"
    except (CheckpointError, InputError) as error:
        outcome.reason = str(error)[:_MAX_REASON]
    outcome.seconds = outcome.job_seconds = time.monotonic() - began
    return outcome, stored
