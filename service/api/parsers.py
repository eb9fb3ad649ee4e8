"""What the parser pool runs in its child processes: one function for each kind of request body."""

from greedyq.problems.limits import Limits
from greedyq.problems.registry import TRAINED
from greedyq.service.api.upload import Upload, as_file_request, as_request, only_file
from greedyq.service.jobs import checkpoints, predictions, prepare
from greedyq.service.jobs.preview import preview as preview_of
from greedyq.service.jobs.records import Submission
from greedyq.service.jobs.remember import with_request
from greedyq.service.runtime.settings import RequestLimits
from greedyq.service.schemas.preview import Preview
from greedyq.service.schemas.responses import Evaluation, ModelCard

MAX_MODEL_BYTES = 64 * 2**20


def warm_up() -> None:
    for problem in TRAINED:
        checkpoints.shipped_model(problem)


def submission(upload: Upload, limits: RequestLimits) -> Submission:
    return prepare.submission(as_request(upload, limits.input), limits)


def remembered_submission(upload: Upload, limits: RequestLimits) -> Submission:
    request = as_request(upload, limits.input)
    return with_request(prepare.submission(request, limits), request)


def prediction(upload: Upload, limits: RequestLimits) -> Submission:
    return predictions.submission(as_request(upload, limits.input, "model"), limits)


def preview(upload: Upload, limits: RequestLimits) -> Preview:
    return preview_of(as_file_request(upload, limits.input), limits.input)


def batch(upload: Upload, limits: RequestLimits) -> list[Submission]:
    return prepare.batch(as_request(upload, limits.input), limits)


def evaluation(upload: Upload, limits: RequestLimits) -> Evaluation:
    return prepare.evaluation(as_request(upload, limits.input), limits)


def model(upload: Upload, _: RequestLimits) -> tuple[ModelCard, bytes]:
    """Validate an uploaded checkpoint, and return its card and its bytes."""
    data = only_file(upload, Limits(unpacked_bytes=MAX_MODEL_BYTES))
    return checkpoints.card_of(data), data
