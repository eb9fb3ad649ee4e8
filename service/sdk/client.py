"""A client of a greedyq server."""

import json
import os
import random
import time
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self, Unpack
from urllib.parse import quote

import httpx

from greedyq.problems.errors import InputError
from greedyq.service.schemas.responses import Batch, Job, JobBrief, JobPage, ModelCard, Models, Progress
from greedyq.service.sdk.labels import LabelMap
from greedyq.service.sdk.request import Options, Request

_POLL_SECONDS = 30
_PASSING = 429, 502, 503, 504


class ServiceError(RuntimeError):
    """The server could not be reached, or refused for a reason other than the input."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Client:
    """A call that meets an outage or a full queue is tried again for `retry_seconds`, and never makes a job twice."""

    def __init__(
        self, url: str = "http://127.0.0.1:8000", api_key: str | None = None, retry_seconds: float = 30
    ) -> None:
        if not url.startswith(("http://", "https://")):
            raise InputError(f"url: {url!r} does not begin with http:// or https://")
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        try:
            self._http = httpx.Client(base_url=url, headers=headers, timeout=httpx.Timeout(400, connect=5))
        except (httpx.InvalidURL, UnicodeError) as error:
            raise InputError(f"the url or the API key cannot be used: {error}") from error
        self._retry_seconds = retry_seconds

    def solve(self, graph: Any, problem: str, **options: Unpack[Options]) -> Job:
        """As `greedyq.solve`. An interrupt cancels the job."""
        job = self.submit(graph, problem, **options)
        try:
            return job.wait()
        except KeyboardInterrupt:
            job.cancel()
            raise

    def submit(self, graph: Any, problem: str, **options: Unpack[Options]) -> "JobHandle":
        request = Request.of(graph, problem, options)
        return JobHandle(self, self._post("/v1/jobs", [request])["id"], request.labels)

    def batch(self, graphs: Iterable[Any], problem: str, **options: Unpack[Options]) -> "BatchHandle":
        """Submit up to 1,000 graphs with the same options. If one is refused, none is solved."""
        if not (requests := [Request.of(graph, problem, options) for graph in graphs]):
            raise InputError("graphs: there are none")
        batch = self._post("/v1/batches", requests)
        jobs = [JobHandle(self, job["id"], one.labels) for job, one in zip(batch["jobs"], requests, strict=True)]
        return BatchHandle(self, batch["id"], jobs)

    def job(self, id: str) -> "JobHandle":
        """A job submitted earlier. Its labels come as the server has them: integers and strings."""
        return JobHandle(self, id, LabelMap())

    def jobs(self) -> Iterator[JobBrief]:
        """This key's jobs, newest first."""
        query: dict[str, str] = {}
        while True:
            page = JobPage.model_validate(self._call("GET", "/v1/jobs", params=query))
            yield from page.jobs
            if page.next is None:
                return
            query = {"cursor": page.next}

    def push_model(self, path: str | os.PathLike[str], name: str | None = None) -> ModelCard:
        """Upload a checkpoint from `greedyq train`. The card's `name` is what `model` takes."""
        query = {} if name is None else {"name": name}
        return ModelCard.model_validate(self._call("POST", "/v1/models", params=query, content=Path(path).read_bytes()))

    def models(self) -> list[ModelCard]:
        return Models.model_validate(self._call("GET", "/v1/models")).models

    def delete_model(self, name: str) -> None:
        self._call("DELETE", f"/v1/models/{quote(name, safe='')}")

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _post(self, path: str, requests: list[Request]) -> Any:
        files = [("file", (one.name or f"graph {number}", one.data)) for number, one in enumerate(requests, 1)]
        return self._call(
            "POST", path, data=requests[0].fields, files=files, headers={"Idempotency-Key": uuid.uuid4().hex}
        )

    def _call(self, method: str, path: str, **parts: Any) -> Any:
        response = self._send(self._http.build_request(method, path, **parts))
        try:
            return response.json() if response.content else None
        except ValueError:
            raise ServiceError(f"{self._http.base_url} does not answer as a greedyq server does") from None

    def _send(self, request: httpx.Request, stream: bool = False) -> httpx.Response:
        request.read()
        deadline, pause = None, 0.1
        while True:
            try:
                response = self._http.send(request, stream=stream)
                if response.is_success:
                    return response
                error, asked = _refusal(response), response.headers.get("retry-after", "")
            except httpx.TransportError as cause:
                error, asked = ServiceError(f"the server cannot be reached: {cause}"), ""
            deadline = deadline or time.monotonic() + self._retry_seconds
            left = deadline - time.monotonic()
            if not isinstance(error, ServiceError) or error.status not in (None, *_PASSING) or left <= 0:
                raise error
            time.sleep(min(left, (float(asked) if asked.isdigit() else pause) * random.uniform(1, 1.3)))
            pause = min(2 * pause, 4)

    def _wait(self, path: str, timeout: float | None) -> Any:
        deadline = None if timeout is None else time.monotonic() + timeout
        while True:
            left = _POLL_SECONDS if deadline is None else max(0.0, deadline - time.monotonic())
            document = self._call("GET", path, params={"wait": min(left, _POLL_SECONDS)})
            if document["status"] not in ("queued", "running") or (deadline is not None and left <= _POLL_SECONDS):
                return document


def _refusal(response: httpx.Response) -> Exception:
    response.read()
    try:
        detail = str(response.json()["detail"])
    except (ValueError, KeyError, TypeError):
        detail = f"the server answered {response.status_code} {response.reason_phrase}"
    return InputError(detail) if response.status_code in (413, 422) else ServiceError(detail, response.status_code)


class JobHandle:
    def __init__(self, client: Client, id: str, labels: LabelMap) -> None:
        self.id, self._client, self._labels, self._path = id, client, labels, f"/v1/jobs/{quote(id, safe='')}"

    def wait(self, timeout: float | None = None) -> Job:
        """The job once it has ended, or as it stands after `timeout` seconds."""
        return self._job(self._client._wait(self._path, timeout))

    def stream(self) -> Iterator[Job | Progress]:
        """The job whenever it changes, and each improving answer. The last item is the ended job."""
        client = self._client
        while True:
            response, kind = client._send(client._http.build_request("GET", f"{self._path}/events"), stream=True), ""
            try:
                for line in _lines(response):
                    if line.startswith(b"event: "):
                        kind = line[7:].decode()
                    elif line.startswith(b"data: ") and kind == "progress":
                        yield self._labels.restore(Progress.model_validate_json(line[6:]))
                    elif line.startswith(b"data: "):
                        yield self._job(json.loads(line[6:]))
                        if kind == "end":
                            return
            except httpx.TransportError:
                pass  # a new stream begins with the job as it stands
            finally:
                response.close()
            time.sleep(0.2)

    def cancel(self) -> Job:
        """Stop it. The job keeps its best answers so far."""
        return self._job(self._client._call("POST", f"{self._path}/cancel"))

    def delete(self) -> None:
        self._client._call("DELETE", self._path)

    def _job(self, document: Any) -> Job:
        return self._labels.restore(Job.model_validate(document))


def _lines(response: httpx.Response) -> Iterator[bytes]:
    """Split at line feeds alone: a label may hold any of Unicode's other line breaks."""
    rest = b""
    for chunk in response.iter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        yield from lines


class BatchHandle:
    def __init__(self, client: Client, id: str, jobs: list[JobHandle]) -> None:
        self.id, self.jobs, self._client, self._path = id, jobs, client, f"/v1/batches/{id}"

    def wait(self, timeout: float | None = None) -> Batch:
        """Each solver's standing, once every job has ended or after `timeout` seconds. `jobs` has the answers."""
        return Batch.model_validate(self._client._wait(self._path, timeout))

    def cancel(self) -> Batch:
        return Batch.model_validate(self._client._call("POST", f"{self._path}/cancel"))

    def delete(self) -> None:
        self._client._call("DELETE", self._path)
