"""Keeps a request with its job, so that the page can fill in its form again from the job's link."""

import base64

from greedyq.problems.errors import InputError
from greedyq.service.jobs.inputs import FileRequest, RawRequest
from greedyq.service.jobs.records import Submission, Views
from greedyq.service.schemas.preview import SentRequest

_MAX_FILE_BYTES = 2**20


def with_request(submission: Submission, request: RawRequest) -> Submission:
    if not isinstance(request, FileRequest):
        raise InputError("remember: it is for a file upload, and this is a JSON request")
    ((name, data, _),) = request.files
    file = base64.b64encode(data).decode() if len(data) <= _MAX_FILE_BYTES else None
    sent = SentRequest(options=request.options, file_name=name[:200], file=file)
    return submission._replace(
        spec=submission.spec.model_copy(update={"has_views": True}),
        views=(submission.views or Views()).model_copy(update={"request": sent}),
    )
