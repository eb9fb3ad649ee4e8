"""Reads inputs as the API does, without a server."""

import json

import pytest

from greedyq.problems.errors import InputError
from greedyq.problems.registry import PROBLEMS
from greedyq.service.api import parsers
from greedyq.service.api.upload import Upload
from greedyq.service.jobs.records import unpack_instance
from greedyq.service.runtime.settings import RequestLimits
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare


class Read:
    """A parsed input. A dict is read as a JSON request, and text or bytes as a file with `query` as its options."""

    def __init__(self, body, limits=None, **query):
        body = json.dumps(body) if isinstance(body, dict) else body
        upload = Upload(body.encode() if isinstance(body, str) else body, "", list(query.items()))
        self.spec, packed, _ = parsers.submission(upload, limits or RequestLimits())
        self.instance, labels, *_ = unpack_instance(packed)
        self.labels, self.input = labels.tolist(), self.spec.reading.input
        self.warnings = " ".join(self.spec.reading.warnings).lower()

    @property
    def edges(self):
        """Each edge's weight, keyed by the sorted labels of its ends."""
        pairs = zip(self.instance.edges.tolist(), self.instance.weights.tolist(), strict=True)
        return {tuple(sorted(self.labels[node] for node in edge)): weight for edge, weight in pairs}

    def optimum(self):
        (result,) = compare(
            PROBLEMS[self.spec.reading.problem], self.instance, ["ortools"], Options(120, prove=False)
        ).results
        assert result.status == "optimal"
        return result.objective


def refusal(body, limits=None, **query):
    """The message of the InputError that reading must raise."""
    with pytest.raises(InputError) as caught:
        Read(body, limits, **query)
    return str(caught.value)
