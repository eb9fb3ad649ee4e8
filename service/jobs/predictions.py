"""Turns a request into a prediction job, whose one step runs an uploaded model on a table.

On a server this runs in the parser pool, which has no torch. So it checks the tables' form and size, and the worker
checks their cells.
"""

import io
import json
import zipfile
from typing import Any

import numpy as np

from greedyq.models.files import CheckpointError, parse_arrays
from greedyq.prediction.files import ModelFile
from greedyq.prediction.tables import read_rows
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.limits import Limits
from greedyq.problems.readers.text import unpack
from greedyq.service.jobs import answer_size
from greedyq.service.jobs.checkpoints import MissingModelError
from greedyq.service.jobs.inputs import FileRequest, JsonRequest, RawRequest
from greedyq.service.jobs.records import PredictionSpec, Submission, pack_files
from greedyq.service.runtime.settings import RequestLimits
from greedyq.service.schemas.predictions import PredictOptions
from greedyq.service.schemas.responses import Input, InstanceSize, Reading
from greedyq.service.schemas.validation import validated

_FILES = "data", "history", "nodes", "edges", "images"
# The usual columns of all tasks, which tell a table's header from a title above it.
_USUAL_COLUMNS = {name: (name,) for name in ("smiles", "graph", "user", "subject", "relation", "time", "a", "b")}
_DEFAULT_SECONDS = 600.0
_MAX_ROWS = 100_000
_MAX_ANSWERS = 1_000_000  # rows times `k`, which limits the size of a response


def submission(request: RawRequest, limits: RequestLimits) -> Submission:
    options, files = _from_json(request) if isinstance(request, JsonRequest) else _from_files(request)
    if "data" not in files:
        raise InputError("data: the request has no table to answer")
    if (options.time_limit or 0) > limits.time_limit:
        raise InputError(f"time_limit: this server allows at most {limits.time_limit:g} s (--max-time-limit)")
    if request.model is None:
        raise MissingModelError(options.model, "prediction")
    try:
        arrays, card = parse_arrays(request.model, options.model)
        model = ModelFile.of(arrays, card, options.model)
    except CheckpointError as error:
        raise InputError(f"model: {error}") from error
    tables = {}
    warnings = list(request.warnings) if isinstance(request, JsonRequest) else []
    for name, data in files.items():
        try:
            files[name] = unpack(data, limits.input)
            if name == "images":
                _check_images(files[name], limits.input)
            else:
                tables[name] = read_rows(files[name], _USUAL_COLUMNS, _USUAL_COLUMNS, limits.input, warnings.extend)
        except InputError as error:
            raise type(error)(f"{name}: {error}") from error
    most = min(_MAX_ROWS, _MAX_ANSWERS // (options.k or 1))
    rows = len(tables["data"])
    if not 0 < rows <= most:
        raise InputError(f"data: a request may have 1 to {most:,} rows, and this has {rows:,}")
    size, read_as = InstanceSize(nodes=rows, edges=0), Input(format="table", columns={}, costs=None, example=None)
    spec = PredictionSpec(
        reading=Reading(problem=model.task, sense="min", instance=size, input=read_as, warnings=warnings),
        time_limit=options.time_limit or min(_DEFAULT_SECONDS, limits.time_limit),
        k=options.k,
        exclude_seen=options.exclude_seen,
        bulk=True,
        answer_bytes=answer_size.of_predictions(model, tables["data"], tables.get("history"), options.k),
        model=f"{options.model}@{card['sha256'][:12]}",
    )
    return Submission(spec, pack_files({"model": request.model, **files}), None)


def _from_files(request: FileRequest) -> tuple[PredictOptions, dict[str, bytes]]:
    files = {}
    for file in request.files:
        if (name := "data" if file.field in ("", "file") else file.field) not in _FILES or name in files:
            raise InputError(f"{quoted(name)}: a request has at most one file for each of {', '.join(_FILES)}")
        files[name] = file.data
    return validated(PredictOptions, request.options, strict=False), files


def _from_json(request: JsonRequest) -> tuple[PredictOptions, dict[str, bytes]]:
    fields = {name: value for name, value in request.document.items() if name not in _FILES}
    given = {name: value for name, value in request.document.items() if name in _FILES and value is not None}
    files = {name: _as_npy(value) if name == "images" else _as_json(name, value) for name, value in given.items()}
    return validated(PredictOptions, fields, strict=True), files


def _as_json(name: str, table: Any) -> bytes:
    if not isinstance(table, list | dict):
        raise InputError(f"{name}: expected a list of rows, not {quoted(table)}")
    rows = [{"smiles": row} if isinstance(row, str) else row for row in table] if isinstance(table, list) else table
    return json.dumps(rows).encode()


def _as_npy(images: Any) -> bytes:
    try:
        np.save(file := io.BytesIO(), np.array(images, np.float32))
    except (ValueError, TypeError, OverflowError):
        raise InputError("images: expected a list of images of one size, each as rows of numbers") from None
    return file.getvalue()


def _check_images(data: bytes, limits: Limits) -> None:
    """Require a npy file, or a npz file whose arrays are within the limit."""
    if data.startswith(b"\x93NUMPY"):
        return
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_unpacked(sum(member.file_size for member in archive.infolist()), len(data))
    except zipfile.BadZipFile:
        raise InputError("this is not a npy or npz file") from None
