"""A client of a greedyq server."""

import os
import random
import time
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self, Unpack
from urllib.parse import quote

import httpx
from httpx_sse import EventSource, SSEError

from greedyq.problems.errors import InputError, warn_caller
from greedyq.problems.kernels.collector import collector_paused
from greedyq.service.schemas.job import Job
from greedyq.service.schemas.responses import Batch, JobBrief, JobPage, JobStatus, ModelCard, Models, Progress
from greedyq.service.sdk.errors import ServiceError
from greedyq.service.sdk.keywords import check_names, with_keywords_of
from greedyq.service.sdk.labels import LabelMap
from greedyq.service.sdk.predictions import PredictOptions, as_form
from greedyq.service.sdk.request import Request
from greedyq.service.sdk.solve import solve as solve_here

_POLL_SECONDS = 30  # the longest wait of one long poll
_RETRYABLE_STATUSES = 429, 502, 503, 504


class Client:
    """A client of a greedyq server. Use it as a context manager, or call `close` when done.

    A call that meets an outage or a full queue is retried. Submissions carry an idempotency key, so a retry never
    creates a second job. Invalid input raises InputError, and any other failure raises ServiceError.
    """

    def __init__(
        self, url: str = "http://127.0.0.1:8000", api_key: str | None = None, retry_seconds: float = 30
    ) -> None:
        """Set up the client. It does not connect until the first call.

        Args:
            url: The server's URL.
            api_key: The API key, if the server requires one.
            retry_seconds: How long to keep retrying a call after its first failure.
        """
        if not url.startswith(("http://", "https://")):
            raise InputError(f"url: {url!r} does not begin with http:// or https://")
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        try:
            self._http = httpx.Client(base_url=url, headers=headers, timeout=httpx.Timeout(400, connect=5))
        except (httpx.InvalidURL, UnicodeError) as error:
            raise InputError(f"the url or the API key cannot be used: {error}") from error
        self._retry_seconds = retry_seconds

    @with_keywords_of(solve_here)
    def solve(self, graph: Any, problem: str, **options: Any) -> Job:
        """Solve a problem on the server, and return the finished job. Ctrl-C cancels the job.

        See `help(greedyq.solve)` for `graph`, `problem` and the options. Here `model` is the name of a model on the
        server, not a path.
        """
        return _finished(self.submit(graph, problem, **options))

    @with_keywords_of(solve_here)
    def submit(self, graph: Any, problem: str, **options: Any) -> "JobHandle":
        """Submit a job without waiting for it, and return a handle to wait for, follow or cancel it.

        See `help(greedyq.solve)` for `graph`, `problem` and the options. Here `model` is the name of a model on the
        server, not a path.
        """
        check_names(options, solve_here)
        request = Request.of(graph, problem, options)
        return JobHandle(self, self._post("/v1/jobs", [request])["id"], request.labels)

    @with_keywords_of(solve_here)
    def batch(self, graphs: Iterable[Any], problem: str, **options: Any) -> "BatchHandle":
        """Submit up to 1,000 graphs with the same options, without waiting. If any is invalid, none is solved.

        See `help(greedyq.solve)` for the kinds of graph, `problem` and the options. Here `model` is the name of a model
        on the server, not a path.
        """
        check_names(options, solve_here)
        if not (requests := [Request.of(graph, problem, options) for graph in graphs]):
            raise InputError("graphs: a batch needs at least one graph")
        batch = self._post("/v1/batches", requests)
        jobs = [JobHandle(self, job["id"], one.labels) for job, one in zip(batch["jobs"], requests, strict=True)]
        return BatchHandle(self, batch["id"], jobs)

    def predict(self, data: Any, model: str, **options: Unpack[PredictOptions]) -> Job:
        """Run an uploaded model from `greedyq.fit` on a table, and return the finished job. Ctrl-C cancels the job.

        The answers are the job's `predictions`. If a cell is invalid the job fails, and its `reason` names the row.

        Args:
            data: A path, a DataFrame, or a list of dicts, SMILES or graphs.
            model: The model's name on the server.
            options: `k` and `history` for events and facts, `nodes` and `edges` for a property, `images` for addition,
                and `time_limit` in seconds.
        """
        return _finished(self.submit_prediction(data, model, **options))

    def submit_prediction(self, data: Any, model: str, **options: Unpack[PredictOptions]) -> "JobHandle":
        """Submit what `predict` does without waiting for it, and return a handle to wait for or cancel it."""
        fields, files = as_form(data, model, options)
        headers = {"Idempotency-Key": uuid.uuid4().hex}
        job = self._call("POST", "/v1/predict", params={"wait": 0}, data=fields, files=files, headers=headers)
        return self.job(job["id"])

    def job(self, id: str) -> "JobHandle":
        """Return a handle for a job that was submitted earlier.

        Its solutions use the server's labels, which are integers and strings. Only the handle from `submit` or `batch`
        can restore other labels, such as tuples.
        """
        return JobHandle(self, id, LabelMap())

    def jobs(self, status: JobStatus | None = None, problem: str | None = None) -> Iterator[JobBrief]:
        """Iterate over the jobs of this API key, newest first and without their solutions.

        `status` and `problem` leave out the jobs that have another.
        """
        query = {name: value for name, value in (("status", status), ("problem", problem)) if value is not None}
        while True:
            page = JobPage.model_validate(self._call("GET", "/v1/jobs", params=query))
            yield from page.jobs
            if page.next is None:
                return
            query["cursor"] = page.next

    def push_model(self, path: str | os.PathLike[str], name: str | None = None, shared: bool = False) -> ModelCard:
        """Upload a file from `greedyq train` or `greedyq fit`, and return its card. Pass its `name` as `model`.

        The default name is the model's problem and the first 12 digits of its hash. With `shared`, every API key can
        list and use the model, but only this one can delete it.
        """
        query = ({} if name is None else {"name": name}) | ({"shared": "true"} if shared else {})
        return ModelCard.model_validate(self._call("POST", "/v1/models", params=query, content=Path(path).read_bytes()))

    def models(self) -> list[ModelCard]:
        """Return the cards of the shipped models, then of this API key's, and then of those that others share."""
        return Models.model_validate(self._call("GET", "/v1/models")).models

    def delete_model(self, name: str) -> None:
        """Delete an uploaded model. Jobs that were already submitted with it are not affected."""
        self._call("DELETE", f"/v1/models/{quote(name, safe='')}")

    def close(self) -> None:
        """Close the HTTP connections. Jobs on the server keep running."""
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
            with collector_paused():
                return response.json() if response.content else None
        except ValueError:
            raise ServiceError(
                f"{self._http.base_url} did not answer with JSON, so it may not be a greedyq server"
            ) from None

    def _send(self, request: httpx.Request, stream: bool = False) -> httpx.Response:
        """Send the request. Retry a transient failure after its `Retry-After`, or else with exponential backoff."""
        request.read()
        deadline, backoff = None, 0.1
        while True:
            try:
                response = self._http.send(request, stream=stream)
                if response.is_success:
                    return response
                error, retry_after = _error_of(response), response.headers.get("retry-after", "")
            except httpx.TransportError as cause:
                error, retry_after = ServiceError(f"the server cannot be reached: {cause}"), ""
            deadline = deadline or time.monotonic() + self._retry_seconds
            left = deadline - time.monotonic()
            if not isinstance(error, ServiceError) or error.status not in (None, *_RETRYABLE_STATUSES) or left <= 0:
                raise error
            time.sleep(min(left, (float(retry_after) if retry_after.isdigit() else backoff) * random.uniform(1, 1.3)))
            backoff = min(2 * backoff, 4)

    def _wait(self, path: str, timeout: float | None) -> Any:
        """Long-poll a job or batch until it ends or `timeout` seconds pass, and return its last JSON document."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while True:
            left = _POLL_SECONDS if deadline is None else max(0.0, deadline - time.monotonic())
            document = self._call("GET", path, params={"wait": min(left, _POLL_SECONDS)})
            if document["status"] not in ("queued", "running") or (
                deadline is not None and time.monotonic() >= deadline
            ):
                return document


def _finished(job: "JobHandle") -> Job:
    try:
        return job.wait()
    except KeyboardInterrupt:
        job.cancel()
        raise


def _error_of(response: httpx.Response) -> Exception:
    response.read()
    try:
        detail = str(response.json()["detail"])
    except (ValueError, KeyError, TypeError):
        detail = f"the server answered {response.status_code} {response.reason_phrase}"
    return InputError(detail) if response.status_code in (413, 422) else ServiceError(detail, response.status_code)


class JobHandle:
    """A job on a server, from `Client.submit` or `Client.job`. `id` is the job's id."""

    def __init__(self, client: Client, id: str, labels: LabelMap) -> None:
        self.id, self._client, self._labels, self._path = id, client, labels, f"/v1/jobs/{quote(id, safe='')}"

    def wait(self, timeout: float | None = None) -> Job:
        """Wait for the job to end, and return it.

        If `timeout` seconds pass first, this returns the unfinished job and raises nothing, so check its `status`.
        """
        job = self._job(self._client._wait(self._path, timeout))
        warn_caller(job.warnings)
        return job

    def stream(self) -> Iterator[Job | Progress]:
        """Yield a `Job` whenever its status or results change, and a `Progress` when a running solver improves.

        The last item is the finished job. A dropped connection is reopened.
        """
        client = self._client
        while True:
            response = client._send(client._http.build_request("GET", f"{self._path}/events"), stream=True)
            try:
                for event in EventSource(response).iter_sse():
                    if event.event == "progress":
                        yield self._labels.restore(Progress.model_validate_json(event.data))
                    else:
                        yield self._job(event.json())
                    if event.event == "end":
                        return
            except SSEError:
                raise ServiceError(f"{client._http.base_url} did not answer with an event stream") from None
            except httpx.TransportError:
                pass  # reconnect: a new stream starts with the job's current state
            finally:
                response.close()
            time.sleep(0.2)

    def cancel(self) -> Job:
        """Stop the job, and return it with each solver's best answer so far."""
        return self._job(self._client._call("POST", f"{self._path}/cancel"))

    def delete(self) -> None:
        """Stop the job, and delete it from the server together with its input and its answers."""
        self._client._call("DELETE", self._path)

    def _job(self, document: Any) -> Job:
        with collector_paused():
            return self._labels.restore(Job.model_validate(document))


class BatchHandle:
    """A batch on a server, from `Client.batch`.

    `id` is the batch's id, and `jobs` has a `JobHandle` for each graph, in the order of submission.
    """

    def __init__(self, client: Client, id: str, jobs: list[JobHandle]) -> None:
        self.id, self.jobs, self._client, self._path = id, jobs, client, f"/v1/batches/{id}"

    def wait(self, timeout: float | None = None) -> Batch:
        """Wait until every job has ended or `timeout` seconds pass, and return the batch.

        The batch has statistics for each solver, but no solutions. Get those from the handles in this object's `jobs`.
        """
        return Batch.model_validate(self._client._wait(self._path, timeout))

    def cancel(self) -> Batch:
        """Stop every unfinished job, and return the batch. Each job keeps its best answers so far."""
        return Batch.model_validate(self._client._call("POST", f"{self._path}/cancel"))

    def delete(self) -> None:
        """Stop the batch's jobs, and delete them and the batch from the server."""
        self._client._call("DELETE", self._path)
