"""`greedyq.Client`."""

import subprocess
import sys

import httpx
import networkx as nx
import numpy as np
import pytest

import greedyq
from support.samples import files
from support.servers import free_port

QUICK = {"solvers": ["learned", "ortools"], "time_limit": 30}


def test_the_client_submits_streams_cancels_lists_and_deletes(client):
    points = {"nodes": [("stop", at) for at in range(400)], "points": np.random.default_rng(0).random((400, 2))}
    handle = client.submit(points, "tsp", solvers=["greedy_search"], time_limit=100)
    progress = next(event for event in handle.stream() if isinstance(event, greedyq.Progress))
    assert set(progress.solution) == set(points["nodes"])
    assert handle.wait(timeout=0.1).status == "running"
    cancelled = handle.cancel()
    assert (cancelled.status, cancelled.objective <= progress.objective) == ("cancelled", True)
    assert list(handle.stream()) == [cancelled]
    assert next(client.jobs()).id == handle.id
    client.job(handle.id).delete()
    with pytest.raises(greedyq.ServiceError, match="no such job"):
        handle.wait()


def test_the_client_batches(client):
    batch = client.batch(
        [nx.star_graph([(size,), *range(size)]) for size in (2, 3)] + [files()["gset"]], "vertex_cover", **QUICK
    )
    assert [(row.solver, row.answered) for row in batch.wait().summary] == [("learned", 3), ("ortools", 3)]
    assert [job.wait().solution for job in batch.jobs[:2]] == [[(2,)], [(3,)]]


def test_a_reply_lost_on_its_way_is_retried_without_a_second_job(client, monkeypatch):
    real, made = httpx.Client.send, []

    def lossy(self, request, **options):
        response = real(self, request, **options)
        if request.method == "POST":
            made.append(response.json()["id"])
            if len(made) < 3:
                raise httpx.ReadError("lost")
        return response

    monkeypatch.setattr(httpx.Client, "send", lossy)
    assert [client.solve([(1, 2)], "max_cut", **QUICK).id] * 3 == made
    with pytest.raises(greedyq.ServiceError, match="cannot be reached"):
        greedyq.Client(f"http://127.0.0.1:{free_port()}", retry_seconds=0.2).solve([(1, 2)], "max_cut")


def test_importing_greedyq_and_using_its_client_loads_nothing_heavy():
    code = "import sys, greedyq; greedyq.Client, greedyq.Job, greedyq.solve\n"
    code += "print({'torch', 'numba', 'ortools'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
