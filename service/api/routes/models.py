"""Routes for the shipped models and each key's own."""

from functools import cache
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from greedyq.models.checkpoint import shipped
from greedyq.problems.errors import InputError
from greedyq.problems.registry import PROBLEMS
from greedyq.service.api import parsers
from greedyq.service.api.dependencies import Owner, Running, upload_of
from greedyq.service.api.openapi import FILE_BODY, errors
from greedyq.service.schemas import responses
from greedyq.service.storage.models import MAX_MODELS

router = APIRouter(tags=["models"], responses=errors(401, 422, 503))

_MOST_BYTES = 2 * 2**20

Name = Annotated[
    str | None,
    Query(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$", description="Default: its problem, and the start of its hash."),
]


@cache
def _shipped() -> list[responses.ModelCard]:
    return [responses.ModelCard(name=problem, **shipped(problem).card) for problem in PROBLEMS]


@router.get("/v1/models")
async def list_models(services: Running, owner: Owner) -> responses.Models:
    """Each model's card: how it was trained, on what, and how it validated. The shipped ones come first."""
    return responses.Models(models=_shipped() + await services.models.cards(owner))


@router.post(
    "/v1/models",
    status_code=201,
    responses={200: {"model": responses.ModelCard, "description": "It was there already."}, **errors(409, 413)},
    openapi_extra=FILE_BODY,
)
async def push_model(
    request: Request, response: Response, services: Running, owner: Owner, name: Name = None
) -> responses.ModelCard:
    """Store a checkpoint from `greedyq train`, for requests to choose by `model`. A stored model never changes."""
    if name in PROBLEMS:
        raise InputError(f"name: {name} is the shipped model's")
    card, data = await services.parser_pool.run(parsers.model, await upload_of(request, "name", _MOST_BYTES))
    card.name = name or card.name
    outcome = await services.models.push(owner, card, data)
    if outcome == "taken":
        raise HTTPException(409, f"another model is named {card.name}: delete it, or choose another name")
    if outcome == "full":
        raise HTTPException(409, f"a key can hold {MAX_MODELS} models: delete one first")
    response.status_code = 201 if outcome == "stored" else 200
    return card


@router.delete("/v1/models/{name}", status_code=204, responses=errors(404))
async def delete_model(name: str, services: Running, owner: Owner) -> None:
    """Jobs that were submitted with it carry their own copy, and are not affected."""
    if not await services.models.delete(owner, name):
        raise HTTPException(404, "there is no such uploaded model")
