"""Reads inputs as the API does, without a server."""

import json

import pytest

from greedyq.problems.errors import InputError
from greedyq.problems.registry import PROBLEMS
from greedyq.service.api import parsers
from greedyq.service.api.upload import Upload
from greedyq.service.jobs.records import unpack_instance
from greedyq.service.runtime.settings import RequestLimits
from greedyq.service.schemas.responses import Progress
from greedyq.service.sdk.request import Request
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare


class Read:
    """A parsed input. A dict is read as a JSON request, and text or bytes as a file with `query` as its options."""

    def __init__(self, body, limits=None, **query):
        body = json.dumps(body) if isinstance(body, dict) else body
        upload = Upload(body.encode() if isinstance(body, str) else body, "", list(query.items()))
        self.spec, packed, self.views = parsers.submission(upload, limits or RequestLimits())
        self.instance, labels, *_, others = unpack_instance(packed)
        self.labels, self.others, self.input = labels.tolist(), others.tolist(), self.spec.reading.input
        self.warnings = " ".join(self.spec.reading.warnings).lower()

    @property
    def edges(self):
        """Each edge's weight, keyed by the sorted labels of its ends."""
        pairs = zip(self.instance.edges.tolist(), self.instance.weights.tolist(), strict=True)
        return {tuple(sorted(self.labels[node] for node in edge)): weight for edge, weight in pairs}

    @property
    def sets(self):
        """Each set's sorted elements and its cost, by its label."""
        members, costs = self.instance.members, self.instance.costs.tolist()
        return {
            label: (sorted(self.others[element] for element in members[members[:, 0] == at, 1]), costs[at])
            for at, label in enumerate(self.labels)
        }

    def optimum(self):
        (result,) = compare(
            PROBLEMS[self.spec.reading.problem], self.instance, ["ortools"], Options(120, prove=False)
        ).results
        assert result.status == "optimal"
        return result.objective


def read_as_library(graph, problem, **options):
    """Read a file's text, or a Python object as `greedyq.solve` would send it. Labels come back as the caller's own."""
    request = Request.of(graph.encode() if isinstance(graph, str) else graph, problem, options)
    read = Read(request.data, **request.fields)
    read.labels = request.labels.restore(Progress.model_construct(solution=read.labels)).solution
    return read


def refusal(body, limits=None, **query):
    """The message of the InputError that reading must raise."""
    with pytest.raises(InputError) as caught:
        Read(body, limits, **query)
    return str(caught.value)
