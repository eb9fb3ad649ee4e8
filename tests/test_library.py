"""`greedyq.solve` and `greedyq.Client`."""

import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import httpx
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import torch
from instances import tiny
from samples import files
from servers import free_port
from torch_geometric.data import Data

import greedyq
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.source import Source
from greedyq.service.jobs import views

SQUARE = np.array([[0, 0], [0, 3], [4, 3], [4, 0], [2, 0]])
WEIGHTS = np.array([[0, 5, 1, 0], [5, 0, 2, 0], [1, 2, 0, 0.5], [0, 0, 0.5, 0]])
QUICK = {"solvers": ["learned", "ortools"], "time_limit": 30}


@pytest.fixture
def client(api):
    with greedyq.Client(str(api.base_url)) as client:
        yield client


@pytest.fixture(params=["here", "there"])
def solve(request):
    return greedyq.solve if request.param == "here" else request.getfixturevalue("client").solve


def test_every_kind_of_graph_gives_the_same_cut(solve, tmp_path):
    edges = [(u, v, WEIGHTS[u, v]) for u, v in zip(*np.nonzero(np.triu(WEIGHTS)), strict=True)]
    (path := tmp_path / "g.csv").write_text("from,to,weight\n" + "".join(f"{u},{v},{w}\n" for u, v, w in edges))
    sparse = scipy.sparse.coo_array(WEIGHTS)
    geometric = Data(
        edge_index=torch.tensor(np.array(sparse.coords)).long(),
        edge_attr=torch.tensor(sparse.data)[:, None],
        num_nodes=4,
    )
    graphs = (
        edges,
        iter(edges),
        np.array(edges),
        WEIGHTS,
        sparse,
        scipy.sparse.triu(sparse),
        nx.Graph(WEIGHTS),
        geometric,
    )
    for graph in (
        *graphs,
        {"edges": edges},
        path,
        str(path),
        path.read_bytes(),
        pd.read_csv(path),
        pd.DataFrame(edges),
        {(u, v): w for u, v, w in edges},
    ):
        job = solve(graph, "max_cut", **QUICK)
        assert (job.objective, job.optimal, job.instance.nodes) == (7.5, True, 4), type(graph)
        assert sorted(job.solution) in ([0, 2], [1, 3])


def test_every_kind_of_places_gives_the_same_tour(solve):
    matrix, placed = np.hypot(*(SQUARE[:, None] - SQUARE).T), nx.Graph()
    placed.add_nodes_from((node, {"pos": point}) for node, point in enumerate(SQUARE))
    for places in (
        SQUARE,
        SQUARE.tolist(),
        matrix,
        scipy.sparse.csr_array(matrix),
        placed,
        Data(pos=torch.tensor(SQUARE)),
    ):
        job = solve(places, "tsp", start=4, end=3, **QUICK)
        assert (job.solution, job.objective) == ([4, 0, 1, 2, 3], 12)


def test_an_edge_view_and_a_tables_own_index_are_understood():
    assert greedyq.solve(nx.star_graph(3).edges, "vertex_cover", **QUICK).solution == [0]
    table = pd.DataFrame({"id": [30, 10, 20], "x": [0, 5, 9], "y": [0, 0, 0]}).set_index("id")
    assert greedyq.solve(table, "tsp", start=30, end=20, **QUICK).solution == [30, 10, 20]


def test_labels_come_back_as_they_went(solve):
    hubs = [(0, "a"), frozenset({1}), 7, "7", "(0, 'a')", Fraction(1, 2), np.int64(9), "line\u2028break"]
    graph = nx.Graph((hub, ("leaf", at, leaf)) for at, hub in enumerate(hubs) for leaf in range(2))
    job = solve(graph, "vertex_cover", initial_solution=hubs, solutions="all", explain=True, draw=True, **QUICK)
    for found in (job.solution, job.results[1].solution):
        assert [(hub, type(hub)) for hub in found] == [(hub, type(hub)) for hub in hubs]
    assert job.drawing.nodes == list(graph)
    assert {node for step in job.explanation.solvers[0].steps for node in step.added} == set(hubs)
    grid = nx.grid_2d_graph(2, 3)
    assert solve(grid, "tsp", start=(1, 2), **QUICK).solution[0] == (1, 2)


@pytest.mark.parametrize(
    ("graph", "options", "cause"),
    [
        (7, {}, "is not a graph"),
        ([(1, 2), (3,)], {}, r"edges\[1\]"),
        ([([1], 2)], {}, "not hashable"),
        ([(1, 2, float("nan"))], {}, "not a finite number"),
        (np.ones((3, 3)), {}, "could be a matrix or rows"),
        (np.ones((5, 4)), {}, "must be square"),
        ([(1, 2)], {"time_limt": 1}, "time_limt: unknown"),
        ([(1, 2)], {"time_limit": -1}, "time_limit"),
        ([(1, 2)], {"solvers": ["magic"]}, "magic"),
    ],
)
def test_bad_input_names_its_cause(solve, graph, options, cause):
    with pytest.raises(greedyq.InputError, match=cause):
        solve(graph, "max_cut", **options)


def test_a_result_shows_as_a_table_with_labels_as_text():
    job = greedyq.solve([("<b>x</b>\x1b[2J", 1), ("<b>x</b>\x1b[2J", 2)], "vertex_cover", **QUICK)
    assert re.search(r"learned +ok +1 +best", str(job))
    assert "\x1b" not in str(job)
    assert "<td>ortools</td>" in job._repr_html_()
    assert "&lt;b&gt;x" in job._repr_html_()


def test_the_client_submits_streams_cancels_lists_and_deletes(client):
    points = {"nodes": [("stop", at) for at in range(400)], "points": np.random.default_rng(0).random((400, 2))}
    handle = client.submit(points, "tsp", solvers=["greedy_search"], time_limit=100)
    progress = next(news for news in handle.stream() if isinstance(news, greedyq.Progress))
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


@pytest.mark.parametrize("problem", ["vertex_cover", "max_cut", "tsp"])
def test_an_explanation_replays_each_solvers_own_answer(problem):
    graph = np.random.default_rng(0).random((50, 2)) if problem == "tsp" else nx.barabasi_albert_graph(50, 2, seed=0)
    solvers = ["learned", "node_greedy", "edge_greedy"] if problem == "vertex_cover" else ["learned"]
    job = greedyq.solve(graph, problem, solvers=solvers, solutions="all", explain=True, time_limit=60)
    for story, result in zip(job.explanation.solvers, job.results, strict=True):
        assert (story.solver, story.objective, story.steps[-1].edges_left) == (result.solver, result.objective, 0)
        if problem == "tsp":
            legs = {frozenset(leg) for step in story.steps for leg in step.joined}
            assert legs == set(map(frozenset, zip(result.solution, np.roll(result.solution, 1), strict=True)))
            continue
        assert sorted(node for step in story.steps for node in step.added) == sorted(result.solution)
        left = graph.copy()
        for step in story.steps if problem == "vertex_cover" else ():
            left.remove_nodes_from(step.added)
            left.remove_nodes_from(list(nx.isolates(left)))
            assert (step.edges_left, step.components_left) == (
                left.number_of_edges(),
                nx.number_connected_components(left),
            )
    assert len({q for q in job.explanation.solvers[0].steps[1].q_values if q is not None}) > 1


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=list(PROBLEMS))
def test_every_variant_can_be_drawn_and_explained(problem):
    rng = np.random.default_rng(0)
    for _ in range(60):
        instance = tiny(problem.name, rng)
        source = Source(np.arange(instance.size), elements=np.arange(getattr(instance, "element_count", 0)))
        subject = problem, instance, source.labels, []
        points = np.array(views.drawing(problem, instance, source, []).points)
        assert points.shape == (instance.size + len(source.elements), 2)
        assert 0 <= points.min() <= points.max() <= 1
        assert {story.steps[-1].edges_left for story in views.explanation(*subject).solvers} == {0}


def test_too_large_to_explain_or_draw_is_a_warning():
    job = greedyq.solve(nx.path_graph(600), "vertex_cover", solvers=["greedy"], explain=True, draw=True)
    assert (job.objective, job.drawing, job.explanation, len(job.warnings)) == (300, None, None, 2)


def test_importing_greedyq_and_using_its_client_loads_nothing_heavy():
    code = "import sys, greedyq; greedyq.Client, greedyq.Job, greedyq.solve\n"
    code += "print({'torch', 'numba', 'ortools'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_the_worked_examples_print_what_the_manual_shows(capsys, tmp_path, monkeypatch):
    manual = (Path(__file__).parent.parent / "docs" / "examples.md").read_text()
    monkeypatch.chdir(tmp_path)
    Path("stops.csv").write_text(re.search(r"```csv\n(.*?)```", manual, re.DOTALL)[1], encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", manual, re.DOTALL)
    assert len(examples) == 3
    for code, shown in examples:
        exec(code, {})
        assert capsys.readouterr().out == shown
