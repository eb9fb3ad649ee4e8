"""Checks values against a schema, and turns pydantic's errors into one short message."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from greedyq.problems.errors import InputError

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], values: dict[str, Any], strict: bool) -> Model:
    try:
        return model.model_validate(values, strict=strict)
    except ValidationError as error:
        raise InputError(describe_errors(error.errors())) from error


def describe_errors(errors: Any) -> str:
    """Join the first five of pydantic's errors as `field: cause`, with one cause for each field."""
    causes: dict[str, str] = {}
    for error in errors[:5]:
        field = str(error["loc"][0])[:60] if error["loc"] else "the request"
        cause = "unknown field" if error["type"] == "extra_forbidden" else error["msg"]
        causes.setdefault(field, cause[:1].lower() + cause[1:])
    return "; ".join(f"{field}: {cause}" for field, cause in causes.items())
