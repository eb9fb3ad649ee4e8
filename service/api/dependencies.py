"""What the routes share: the running services, the caller's identity, and the request's body."""

import asyncio
import hashlib
import hmac
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, TypeVar

from fastapi import Depends, Header, HTTPException, Query, Request, Response
from fastapi.security import APIKeyHeader, HTTPAuthorizationCredentials, HTTPBearer

from greedyq.service.api.bodies import Bodies
from greedyq.service.api.parser_pool import ParserPool
from greedyq.service.api.upload import Upload
from greedyq.service.jobs.checkpoints import MissingModelError
from greedyq.service.jobs.state import JobState
from greedyq.service.runtime.settings import RequestLimits, ServerSettings
from greedyq.service.storage.admission import Admission, IdempotencyRecord
from greedyq.service.storage.models import ModelStore
from greedyq.service.storage.notifications import Waiters
from greedyq.service.storage.store import Store

T = TypeVar("T")

_STOP_SECONDS = 2.5  # how long a cancellation waits for the worker to store its best answers so far


@dataclass(frozen=True)
class Services:
    settings: ServerSettings
    store: Store
    models: ModelStore
    admission: Admission
    waiters: Waiters
    parser_pool: ParserPool
    bodies: Bodies

    async def read(self, request: Request, function: Callable[[Upload, RequestLimits], T], upload: Upload) -> T:
        """Parse the request's upload with `function`, in the parser pool, unless the client leaves first.

        Only parsing reveals which model a request names. If it names an uploaded model, this fetches that model's file
        and parses the request again.
        """
        # Once the body has arrived, `request.receive` returns only when the client has left.
        owner = request.state.owner
        try:
            parsed = await self.parser_pool.run(function, upload, owner, request.receive)
        except MissingModelError as missing:
            if (model := await self.models.file(owner, missing.args[0])) is None:
                raise
            parsed = await self.parser_pool.run(function, replace(upload, model=model), owner, request.receive)
        self.bodies.release()
        return parsed

    def capped(self, wait: float, spent: float = 0.0) -> float:
        """Shorten a wait, so that a request that has already taken `spent` seconds ends by `--max-wait-seconds`."""
        return min(wait, self.settings.proxy.max_wait_seconds - spent)

    async def cancel(self, job: JobState) -> JobState | None:
        """Ask the job's worker to stop, and end the job here if the worker does not do so in time.

        Returns the job's latest state, or None if the job has been deleted or has expired.
        """
        await self.store.ask_to_stop(job)
        latest = await self.store.job(job.id)
        if latest and latest.held:
            latest = await self.waiters.wait(latest, _STOP_SECONDS)
        if latest and not latest.ended:
            await self.store.cancel(latest)
            return await self.store.job(job.id)
        return latest


async def _services(request: Request) -> Services:
    return request.state.services


async def owner_of(
    request: Request,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    header: Annotated[str | None, Depends(APIKeyHeader(name="X-API-Key", auto_error=False))],
) -> str:
    """Check the caller's API key and return its owner. On a server without keys, every caller is the owner ''."""
    request.state.owner = ""
    if not (known := request.state.services.settings.api_keys):
        return ""
    sent = (bearer.credentials if bearer else header or "").encode()
    if not any([hmac.compare_digest(sent, key.encode()) for key in known]):  # noqa: C419  (no early exit: constant time)
        detail = "the API key is not known" if sent else "send an API key, as `Authorization: Bearer KEY`"
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
    request.state.owner = known[sent.decode()]
    return request.state.owner


AppServices = Annotated[Services, Depends(_services)]
Owner = Annotated[str, Depends(owner_of)]
Wait = Annotated[
    float,
    Query(
        ge=0,
        le=86_400,
        description="The longest time to wait for the job or batch to end, in seconds. The server may shorten it.",
    ),
]
IdempotencyKey = Annotated[
    str | None,
    Header(
        min_length=1,
        max_length=255,
        description="A unique string that makes retries safe. A request that is repeated with the same key returns the "
        "job or batch that the first one created.",
    ),
]


async def upload_of(request: Request, route_parameter: str | None = None, max_bytes: int | None = None) -> Upload:
    """Read the request's body, up to a size limit, and its query string.

    `route_parameter` names a query parameter that the route handles itself, which is left out of the result.
    `max_bytes` replaces the server's `--max-body-bytes`.
    """
    gzipped = _is_gzipped(request)
    body = await request.state.services.bodies.receive(request, request.state.owner, max_bytes)
    query = [(name, value) for name, value in request.query_params.multi_items() if name != route_parameter]
    return Upload(body, request.headers.get("content-type", ""), query, gzipped=gzipped)


def _is_gzipped(request: Request) -> bool:
    """Refuse any other compression. Values that name none, such as the charset that some clients send, are ignored."""
    codings = {coding.strip() for coding in request.headers.get("content-encoding", "").lower().split(",")}
    if other := codings & {"br", "compress", "deflate", "zstd"}:
        raise HTTPException(415, f"Content-Encoding: {min(other)} is not read; use gzip", {"Accept-Encoding": "gzip"})
    return bool(codings & {"gzip", "x-gzip"})


def idempotency_record(key: str | None, kind: str, upload: Upload) -> IdempotencyRecord | None:
    """Return None if the request has no idempotency key. `kind` is "job", "batch" or "prediction"."""
    if key is None:
        return None
    digest = asyncio.create_task(asyncio.to_thread(lambda: kind + upload.digest()))
    return IdempotencyRecord(hashlib.sha256(key.encode()).hexdigest(), digest)


def csv_response(text: str, name: str) -> Response:
    return Response(text, media_type="text/csv", headers={"Content-Disposition": f'attachment; filename="{name}.csv"'})
