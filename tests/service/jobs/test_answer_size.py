"""`Spec.answer_bytes` against the records that a job's steps send to be stored, and the limits on walks."""

import json
import random
from types import SimpleNamespace

import networkx as nx
import pytest

import greedyq
from greedyq.problems.common import travel
from greedyq.service.jobs import execute, predictions, prepare
from greedyq.service.jobs.inputs import File, FileRequest
from greedyq.service.jobs.predict import PredictionItem
from greedyq.service.jobs.records import Solution
from greedyq.service.jobs.state import JobState, SolveState
from greedyq.service.runtime.settings import RequestLimits
from greedyq.service.sdk.request import Request
from greedyq.solvers.types import ALTERNATIVES, QUEUES
from support.logs import viewing_log
from support.prediction import addition_model, additions, chains, digits, molecule_model
from support.questions import QUESTIONS

NAMES = {"numbers": lambda node: -(10**9) - node, "long text": lambda node: f'"Zürich"\t{node}' * 8}
GRID = nx.convert_node_labels_to_integers(nx.grid_2d_graph(20, 20))


def submitted(graph, problem, limits=None, **options):
    request = Request.of(json.dumps(graph).encode(), problem, options)
    return prepare.submission(FileRequest([File("", request.data)], request.fields, None), limits or RequestLimits())


def stored(submission):
    """Run the job. Returns the latest value of each field that a worker would write."""
    fields, state = {}, JobState.of("id", submission.spec)

    def send(update):
        assert update.outcome.status != "failed", update.outcome.reason
        fields[f"{'outcome' if update.final else 'interim'}:{update.outcome.solver}"] = update.outcome.model_dump_json()
        if update.solution:
            fields[update.outcome.solver] = update.solution

    channel = SimpleNamespace(flags=[0], send=send)
    if isinstance(state, SolveState):
        steps = [step for queue in QUEUES for step in state.steps_left(queue)]
        execute.run(channel, [execute.WorkItem(submission.spec, submission.packed, {}, {}, 1)], steps)
    else:
        execute.run_in_turn(channel, [(PredictionItem(submission.spec, submission.packed, 1), [])])
    return fields


def assert_estimate_holds(submission):
    size = sum(len(name) + len(value.encode()) for name, value in stored(submission).items())
    assert size <= submission.spec.answer_bytes < 40 * size + 40_000


@pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)
@pytest.mark.parametrize("problem", QUESTIONS)
def test_the_estimate_covers_a_hundred_answers_of_each_problem(problem, name):
    graph = {"edges": [[name(u), name(v), 1] for u, v in GRID.edges]}
    if problem in ("set_cover", "max_coverage"):
        graph = {"sets": {str(name(node)): [name(other) for other in GRID[node]] for node in GRID}}
    if problem == "clique":
        graph = {"edges": [[name(u), name(v)] for u, v in nx.gnp_random_graph(40, 0.9, 0).edges]}
    if problem == "influence":
        graph = {"edges": [[name(u), name(v), 0.01] for u, v in GRID.edges]}
    if problem == "qubo":
        graph = {"edges": [[name(u), name(v), -1] for u, v in GRID.edges]}
    options = {"budget": 30} if problem in ("max_coverage", "influence") else {}
    assert_estimate_holds(submitted(graph, problem, keep=100, time_limit=0.03, **options))


def one_way_loop(name):
    """Every leg between the stops 0 to 9 goes all the way around a loop of 300 nodes."""
    spokes = [edge for stop in range(10) for edge in ((stop, 10), (309, stop))]
    edges = [[name(u), name(v), 1] for u, v in [*spokes, *nx.path_graph(range(10, 310)).edges]]
    return {"edges": edges, "directed": True}, {"visit": [name(stop) for stop in range(10)]}


def tours(name):
    roads = {"edges": [[name(u), name(v), 1 + (u * v) % 7] for u, v in GRID.edges]}
    points = [[random.Random(node).random(), node] for node in GRID]
    return {
        "points": ({"points": points, "nodes": list(map(name, GRID))}, {}),
        "roads": (roads, {}),
        "some stops": (roads, {"visit": list(map(name, range(0, 400, 17))), "closed": False}),
        "one-way loop": one_way_loop(name),
    }


@pytest.mark.parametrize("build_seconds", [0, 10], ids=["draft", "built"])
@pytest.mark.parametrize("kind", tours(str))
def test_the_estimate_covers_legs_and_walks(kind, build_seconds):
    graph, options = tours(NAMES["long text"])[kind]
    limits = RequestLimits(build_seconds=build_seconds)
    assert_estimate_holds(submitted(graph, "tsp", limits, keep=20, time_limit=0.03, **options))


def later_walks(**options):
    graph, visit = one_way_loop(int)
    fields = stored(submitted(graph, "tsp", solvers=["greedy"], keep=100, **visit, **options))
    return [other["walk"] for other in Solution.model_validate_json(fields[ALTERNATIVES]).others]


def test_the_walks_of_the_alternatives_are_bounded_together(monkeypatch):
    assert len(later_walks()) == 99
    monkeypatch.setattr(execute, "MAX_ALTERNATIVE_DETAILS", 10_000)
    assert list(map(len, later_walks())) == [3011] * 3


def test_no_walk_is_traced_after_the_deadline(monkeypatch):
    clock, real_now, real_walk = SimpleNamespace(ahead=0), execute.now, travel.walk

    def walk_for_a_minute(*arguments):
        clock.ahead += 60
        return real_walk(*arguments)

    monkeypatch.setattr(execute, "now", lambda: real_now() + clock.ahead)
    monkeypatch.setattr(travel, "walk", walk_for_a_minute)
    assert 5 <= len(later_walks(deadline=600)) <= 10


def prediction_job(model, folder, files, **options):
    model.save(folder / "model")
    files = [File(name, data, name) for name, data in files.items()]
    request = FileRequest(files, {"model": "mine", **options}, (folder / "model").read_bytes())
    return predictions.submission(request, RequestLimits())


def test_the_estimate_covers_ranked_names_from_the_model_and_the_history(tmp_path):
    log = viewing_log(rows=200, users=10, items=8)
    log["item"] = log["item"].map(lambda item: f"{item} é" * 40)
    model, files = greedyq.fit(log, "events", epochs=1), {"data": log[["user"]].to_csv(index=False).encode()}
    assert_estimate_holds(prediction_job(model, tmp_path, files, k="8"))
    files["history"] = log.tail(1).assign(item="new" * 5000).to_csv(index=False).encode()
    assert_estimate_holds(prediction_job(model, tmp_path, files))


def test_the_estimate_covers_properties_and_sums(tmp_path):
    assert_estimate_holds(prediction_job(molecule_model(), tmp_path, {"data": chains(300, 1).to_csv().encode()}))
    questions = additions(100, 50, range(100))[["a", "b"]].to_dict("records")
    body = {"model": "mine", "data": questions, "images": digits().images[:100].tolist()}
    addition_model().save(tmp_path / "sums")
    request = predictions.JsonRequest(body, (tmp_path / "sums").read_bytes())
    assert_estimate_holds(predictions.submission(request, RequestLimits()))
