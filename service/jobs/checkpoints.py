"""The model that a request names, and the check of an uploaded one. This runs in a child of the API."""

from functools import cache

from pydantic import ValidationError

from greedyq.models.checkpoint import Checkpoint, parse, shipped
from greedyq.models.files import CheckpointError
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.registry import PROBLEMS
from greedyq.service.schemas.requests import InstanceOptions
from greedyq.service.schemas.responses import ModelCard
from greedyq.service.schemas.validation import describe_errors


class ModelWantedError(InputError):
    """The request names an uploaded model. It is read again once its `model` holds that model's file."""

    def __str__(self) -> str:
        name, problem = self.args
        if name in PROBLEMS:  # looked for all the same, as an upload may be older than the problem of that name
            return f"model: {name} is not a model for {problem}"
        hint = "give its name without @ and the hash" if "@" in name else "see /v1/models"
        return f"model: there is no model {quoted(name)}; {hint}"


usual = cache(shipped)


def chosen(options: InstanceOptions, file: bytes | None) -> Checkpoint:
    if options.model in (None, options.problem):
        return usual(options.problem)
    if file is None:
        raise ModelWantedError(options.model, options.problem)
    try:
        return parse(file, str(options.model), options.problem)
    except CheckpointError as error:
        raise InputError(f"model: {error}") from error


def card_of(data: bytes) -> ModelCard:
    """An uploaded checkpoint's card, under its default name. Raises InputError if the file is not valid."""
    try:
        card = parse(data, "the upload").card
        shown = ModelCard.model_validate(card | {"name": f"{card['problem']}-{card['sha256'][:12]}"})
        return ModelCard.model_validate_json(shown.model_dump_json())
    except ValidationError as error:
        raise InputError(f"the upload's card is not valid: {describe_errors(error.errors())}") from error
    except ValueError as error:
        raise InputError(str(error)) from error
