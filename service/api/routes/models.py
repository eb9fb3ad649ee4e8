"""Routes that list, upload and delete models. An uploaded model belongs to the API key that uploaded it."""

from functools import cache
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from greedyq.models.checkpoint import Checkpoint, shipped
from greedyq.models.rule_checkpoint import SHIPPED_RULES, RuleCheckpoint, shipped_rule
from greedyq.problems.errors import InputError
from greedyq.problems.registry import PROBLEMS
from greedyq.service.api import parsers
from greedyq.service.api.dependencies import AppServices, Owner, upload_of
from greedyq.service.api.openapi import FILE_BODY, errors
from greedyq.service.schemas import responses
from greedyq.service.storage.models import MAX_MODELS

router = APIRouter(tags=["models"], responses=errors(401, 422, 503))

_MAX_MODEL_BYTES = 2 * 2**20

Name = Annotated[
    str | None,
    Query(
        pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$",
        description="The name to store the model under. Default: its problem and the first 12 digits of its hash.",
    ),
]


@cache
def _shipped() -> list[responses.ModelCard]:
    models: list[Checkpoint | RuleCheckpoint] = [*map(shipped, PROBLEMS), *map(shipped_rule, SHIPPED_RULES)]
    return [responses.ModelCard(name=model.origin, **model.card) for model in models]


@router.get("/v1/models")
async def list_models(services: AppServices, owner: Owner) -> responses.Models:
    """List the shipped models and then the caller's own. Each card says how the model was trained and validated."""
    return responses.Models(models=_shipped() + await services.models.cards(owner))


@router.post(
    "/v1/models",
    status_code=201,
    responses={
        200: {"model": responses.ModelCard, "description": "The same file is already stored under this name."},
        **errors(409, 413),
    },
    openapi_extra=FILE_BODY,
)
async def push_model(
    request: Request, response: Response, services: AppServices, owner: Owner, name: Name = None
) -> responses.ModelCard:
    """Upload a checkpoint from `greedyq train`, of up to 2 MiB. Requests can then select it with `model`.

    A stored model never changes: a different file under the same name returns 409.
    """
    if name in PROBLEMS:
        raise InputError(f"name: {name} is reserved for the shipped model")
    card, data = await services.parser_pool.run(parsers.model, await upload_of(request, "name", _MAX_MODEL_BYTES))
    card.name = name or card.name
    outcome = await services.models.push(owner, card, data)
    if outcome == "taken":
        raise HTTPException(409, f"another model is named {card.name}: delete it, or choose another name")
    if outcome == "full":
        raise HTTPException(409, f"an API key can hold {MAX_MODELS} models: delete one first")
    response.status_code = 201 if outcome == "stored" else 200
    return card


@router.delete("/v1/models/{name}", status_code=204, responses=errors(404))
async def delete_model(name: str, services: AppServices, owner: Owner) -> None:
    """Delete an uploaded model. Jobs already submitted with it have their own copy, and are not affected."""
    if not await services.models.delete(owner, name):
        raise HTTPException(404, "there is no such uploaded model")
