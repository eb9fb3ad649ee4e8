"""Routes that list, upload and delete models. An uploaded model belongs to the API key that uploaded it."""

from dataclasses import replace
from functools import cache
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from greedyq.models.checkpoint import Checkpoint, shipped
from greedyq.models.rule_checkpoint import SHIPPED_RULES, RuleCheckpoint, shipped_rule
from greedyq.problems.errors import InputError
from greedyq.problems.registry import TRAINED
from greedyq.service.api import parsers
from greedyq.service.api.dependencies import AppServices, Owner, upload_of
from greedyq.service.api.openapi import FILE_BODY, errors
from greedyq.service.jobs.checkpoints import MAX_CHECKPOINT_BYTES
from greedyq.service.schemas import responses
from greedyq.service.storage.models import MAX_MODELS

router = APIRouter(tags=["models"], responses=errors(401, 422, 503))

Name = Annotated[
    str | None,
    Query(
        pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$",
        description="The name to store the model under. Default: its problem and the first 12 digits of its hash.",
    ),
]
Shared = Annotated[bool, Query(description="Let every API key list and use the model. Only this one can delete it.")]


@cache
def _shipped() -> list[responses.ModelCard]:
    models: list[Checkpoint | RuleCheckpoint] = [*map(shipped, TRAINED), *map(shipped_rule, SHIPPED_RULES)]
    return [responses.ModelCard(name=model.origin, **model.card) for model in models]


@router.get("/v1/models")
async def list_models(services: AppServices, owner: Owner) -> responses.Models:
    """List the shipped models, the caller's own, and those that others share. A card says how a model was trained."""
    return responses.Models(models=_shipped() + await services.models.cards(owner))


@router.post(
    "/v1/models",
    status_code=201,
    responses={
        200: {"model": responses.ModelCard, "description": "The same file is already stored under this name."},
        **errors(409, 413, 429),
    },
    openapi_extra=FILE_BODY,
)
async def push_model(
    request: Request, response: Response, services: AppServices, owner: Owner, name: Name = None, shared: Shared = False
) -> responses.ModelCard:
    """Upload a checkpoint from `greedyq train` of up to 2 MiB, or a model from `greedyq fit` of up to 64 MiB.

    Requests can then select it with `model`. A stored model never changes: a different file under the same name
    returns 409. To share a model that is already stored, upload it again with `shared`.
    """
    if name in TRAINED:
        raise InputError(f"name: {name} is reserved for the shipped model")
    limit = max(MAX_CHECKPOINT_BYTES, min(parsers.MAX_MODEL_BYTES, services.settings.limits.body_bytes))
    upload = await upload_of(request, "name", limit)
    upload = replace(upload, query=[pair for pair in upload.query if pair[0] != "shared"])
    card, data = await services.read(request, parsers.model, upload)
    card.name = name or card.name
    name_is_shared = HTTPException(409, f"another API key shares a model named {card.name}: choose another name")
    if (sharer := await services.models.sharer(card.name)) not in (None, owner) and shared:
        raise name_is_shared
    outcome = await services.models.push(owner, card, data)
    if outcome == "taken":
        raise HTTPException(409, f"another model is named {card.name}: delete it, or choose another name")
    if outcome == "full":
        raise HTTPException(409, f"an API key can hold {MAX_MODELS} models: delete one first")
    if shared and not await services.models.share(owner, card.name):
        raise name_is_shared
    card.shared = shared or sharer == owner
    response.status_code = 201 if outcome == "stored" else 200
    return card


@router.delete("/v1/models/{name}", status_code=204, responses=errors(404))
async def delete_model(name: str, services: AppServices, owner: Owner) -> None:
    """Delete an uploaded model. Jobs already submitted with it have their own copy, and are not affected."""
    if not await services.models.delete(owner, name):
        raise HTTPException(404, "this API key has no such uploaded model")
