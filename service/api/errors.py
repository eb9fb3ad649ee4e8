"""Turns errors into responses."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from greedyq.problems.errors import InputError, TooLargeError
from greedyq.service.schemas.responses import ProblemDocument
from greedyq.service.schemas.validation import describe_errors
from greedyq.service.storage.admission import ReusedKeyError
from greedyq.service.storage.connection import StorageError, StorageFullError
from greedyq.service.storage.quota import QueueFullError

logger = logging.getLogger(__name__)

EXPECTED_ERRORS = (
    InputError,
    QueueFullError,
    ReusedKeyError,
    RequestValidationError,
    HTTPException,
    StorageError,
    ClientDisconnect,
)


async def handle_error(_: Request, error: Exception) -> Response:
    match error:
        case TooLargeError():
            return error_response(413, str(error))
        case InputError() | ReusedKeyError():
            return error_response(422, str(error))
        case QueueFullError():
            return error_response(429, str(error), {"Retry-After": "2"})
        case RequestValidationError():
            return error_response(
                422, describe_errors([{**cause, "loc": cause["loc"][1:]} for cause in error.errors()])
            )
        case HTTPException():
            return error_response(error.status_code, error.detail, error.headers)
        case ClientDisconnect():
            return error_response(400, "the connection closed before the request was read")
        case StorageFullError():
            return error_response(429, "Redis is above its maxmemory: delete jobs or models", {"Retry-After": "2"})
        case StorageError():
            logger.warning("Redis failed: %s", error)
            return error_response(503, "Redis cannot be reached, or is refusing writes", {"Retry-After": "2"})
    return error_response(500, "an unexpected error, which the server has logged")


def error_response(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    """Build an error response in the format of RFC 9457 (problem details)."""
    document = ProblemDocument(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return Response(json.dumps(dict(document)), status, headers, "application/problem+json")
