"""Finds the model that a request names, and validates uploaded ones. On a server this runs in the parser pool."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from pydantic import ValidationError

from greedyq.models.checkpoint import Checkpoint, shipped
from greedyq.models.files import CheckpointError, parse_arrays
from greedyq.models.rule_checkpoint import SHIPPED_RULES, RuleCheckpoint, parse_model
from greedyq.prediction import files as prediction_files
from greedyq.problems.errors import InputError, TooLargeError, quoted
from greedyq.problems.registry import PROBLEMS, TRAINED
from greedyq.service.schemas.requests import InstanceOptions, SolveOptions
from greedyq.service.schemas.responses import ModelCard
from greedyq.service.schemas.validation import describe_errors
from greedyq.solvers.registry import TOOLKITS

SHIPPED_NAMES = (*TRAINED, *SHIPPED_RULES.values())
MAX_CHECKPOINT_BYTES = 2 * 2**20  # a prediction model may be larger, since it holds its baselines and its history


class MissingModelError(InputError):
    """The request names an uploaded model, but does not carry its file. The arguments are the name and the problem.

    The API catches this, fetches the file and parses the request again. The user sees it only if there is no such
    model.
    """

    def __str__(self) -> str:
        name, problem = self.args
        if name in SHIPPED_NAMES:  # the API still looked for an upload, which may predate the problem of that name
            return f"model: {name} is not a model for {problem}"
        hint = "give its name without @ and the hash" if "@" in name else "see /v1/models"
        return f"model: there is no model {quoted(name)}; {hint}"


@cache
def shipped_model(problem: str) -> Checkpoint | None:
    """The problem's shipped policy, if it has one."""
    return shipped(problem) if problem in TRAINED else None


def requested_model(options: InstanceOptions, file: bytes | None) -> Checkpoint | RuleCheckpoint | None:
    """Return the shipped policy or None if there is none, or parse `file` if the request names another model."""
    problem = PROBLEMS[options.problem].target or options.problem
    if options.model in (None, SHIPPED_RULES.get(problem)) or (options.model == problem and problem in TRAINED):
        return shipped_model(problem)
    if file is None:
        raise MissingModelError(options.model, problem)
    try:
        return parse_model(file, str(options.model), problem)
    except CheckpointError as error:
        raise InputError(f"model: {error}") from error


def refuse_unused_model(
    options: SolveOptions, model: Checkpoint | RuleCheckpoint | None, solvers: Sequence[str]
) -> None:
    """Raise InputError if the request names a model that would have no effect. `model` is from `requested_model`."""
    if options.model is None:
        return
    if isinstance(model, RuleCheckpoint) or options.model in SHIPPED_RULES.values():
        kind, user = "a search's update rule", "learned_search"
        used = "learned_search" in solvers and TOOLKITS[options.problem].takes_rule
    else:
        kind, user = "a policy", "learned"
        used = "learned" in solvers or options.explain
    if not used:
        raise InputError(
            f"model: {quoted(options.model)} is {kind}, which none of the requested solvers uses; "
            f"add {user} to `solvers`, or leave `model` out"
        )


def card_of(data: bytes) -> ModelCard:
    """Return an uploaded checkpoint's card, under its default name. Raises InputError if the file is not valid."""
    if (predicting := _prediction_card(data)) is None and len(data) > MAX_CHECKPOINT_BYTES:
        raise TooLargeError(f"only a file from `greedyq fit` may be over the limit of {MAX_CHECKPOINT_BYTES:,} bytes")
    try:
        card = predicting or parse_model(data, "the upload").card
        named = ModelCard.model_validate(card | {"name": f"{card['problem']}-{card['sha256'][:12]}"})
        # The card is stored as JSON, so check now that it can be read back.
        return ModelCard.model_validate_json(named.model_dump_json())
    except ValidationError as error:
        raise InputError(f"the upload's card is not valid: {describe_errors(error.errors())}") from error
    except ValueError as error:
        raise InputError(str(error)) from error


def _prediction_card(data: bytes) -> dict[str, Any] | None:
    """Return the fields of a prediction model's card, or None if the file is of another kind."""
    if b"prediction" not in data[8 : 8 + int.from_bytes(data[:8], "little")]:  # the safetensors header
        return None
    try:
        arrays, card = parse_arrays(data, "the upload")
        if card.get("kind") != prediction_files.KIND:
            return None
        file = prediction_files.ModelFile.of(arrays, card, "the upload")
    except CheckpointError as error:
        raise InputError(str(error)) from error
    return {name: card[name] for name in ("kind", "sha256", "format_version")} | {
        "problem": file.task,
        "feature_version": file.version,
        "config": file.training,
        "command": f"greedyq fit --task {file.task}",
        "training_range": {},
        "training_seconds": file.training.get("seconds", 0),
        "validation": {},
    }
