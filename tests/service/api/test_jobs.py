"""The routes that solve and evaluate, against a real `greedyq serve`."""

import base64
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import pytest

from support.api import LONG, PATH, assert_problem, star
from support.samples import SET_SYSTEM, files
from support.servers import eventually


def test_a_default_request_compares_every_default_solver(api):
    job = api.post("/v1/solve", json=PATH).json()
    listed = api.get("/v1/solvers").json()["solvers"]
    defaults = [solver["name"] for solver in listed if solver["problem"] == "vertex_cover" and solver["default"]]
    assert [result["solver"] for result in job["results"]] == defaults
    assert (job["status"], job["sense"], job["instance"], job["bound"]) == ("done", "min", {"nodes": 3, "edges": 2}, 1)
    assert job["best"] == {
        "solver": "learned",
        "tied_with": ["learned_search", "greedy", "node_greedy", "ortools"],
        "objective": 1,
        "optimal": True,
        "solution": ["b"],
    }
    results = {result.pop("solver"): result for result in job["results"]}
    seconds = results["edge_greedy"].pop("seconds")
    assert seconds > 0
    how = {"settings": {"time_limit": 1}, "device": "cpu", "threads": 1, "model": None, "trace": [[seconds, 2]]}
    assert results["edge_greedy"] == {"status": "ok", "objective": 2, "gap": 1.0, "learned": False, **how}
    hashes = {card["name"]: card["sha256"][:12] for card in api.get("/v1/models").json()["models"]}
    assert results["learned"]["model"] == f"vertex_cover@{hashes['vertex_cover']}"
    assert [solver for solver, result in results.items() if result["learned"] or result["model"]] == ["learned"]
    assert job["summary"].startswith("The best answer is 1, proven optimal, found by the learned policy.")
    assert results["ortools"]["status"] == "optimal"
    assert api.get(f"/v1/jobs/{job['id']}").json()["best"] == job["best"]


def test_nothing_is_optimal_without_a_proof_and_all_solutions_can_be_requested(api):
    petersen = {"edges": list(nx.petersen_graph().edges)}
    body = PATH | {"graph": petersen, "solvers": ["learned", "edge_greedy"], "solutions": "all"}
    job = api.post("/v1/solve", json=body).json()
    assert (job["best"]["solver"], job["best"]["objective"], job["best"]["optimal"]) == ("learned", 6, False)
    assert (job["bound"], job["bound_by"]) == (5, "reductions and the LP")
    assert [len(result["solution"]) for result in job["results"]] == [r["objective"] for r in job["results"]]


def test_an_initial_solution_is_checked_and_starts_the_searches(api):
    body = LONG | {"solvers": ["learned_search"], "time_limit": 0.5}
    first = api.post("/v1/solve", json=body).json()["best"]
    warm = body | {"solvers": ["greedy_search", "ortools"], "initial_solution": first["solution"]}
    searched, routed = api.post("/v1/solve", json=warm).json()["results"]
    assert max(searched["objective"], routed["objective"]) <= first["objective"]
    assert searched["settings"]["start"] == "initial_solution"
    refused = api.post("/v1/solve", json=PATH | {"initial_solution": ["a"]})
    assert_problem(refused, 422, "initial_solution: the edge from 'b' to 'c' is not covered")
    by_query = api.post("/v1/solve?problem=max_cut&initial_solution=2,4&solvers=greedy_search", content=files()["csv"])
    assert by_query.json()["results"][0]["settings"]["start"] == "initial_solution"


def test_a_work_limit_makes_a_job_reproducible(api):
    body = {"problem": "tsp", "graph": LONG["graph"], "solvers": ["learned_search"], "work_limit": 20_000}
    first, again = (api.post("/v1/solve", json=body).json() for _ in range(2))
    assert first["best"] == again["best"]
    assert first["results"][0]["settings"]["work"] >= 20_000


def test_a_job_with_only_a_skipped_solver_is_done_without_a_best(api):
    body = {"problem": "tsp", "graph": {"points": [[0, 0], [1, 1]]}, "closed": False, "solvers": ["two_opt"]}
    job = api.post("/v1/solve", json=body).json()
    assert (job["status"], job["best"], job["results"][0]["status"]) == ("done", None, "skipped")
    assert "round trip" in job["results"][0]["reason"]


def test_missing_pairs_give_a_walk_along_the_edges(api):
    edges = [["hub", "a", 1], ["hub", "b", 2], ["b", "c", 3], ["hub", "c", 100]]
    body = {"problem": "tsp", "graph": {"edges": edges}, "start": "a", "end": "hub"}
    best = api.post("/v1/solve", json=body).json()["best"]
    assert (best["solution"], best["objective"]) == (["a", "c", "b", "hub"], 11)
    assert best["walk"] == ["a", "hub", "b", "c", "b", "hub"]


def test_submit_poll_and_cancel(api):
    reply = api.post("/v1/jobs", json=LONG)
    assert (reply.status_code, reply.json()["status"], reply.json()["best"]) == (202, "queued", None)
    location = reply.headers["location"]
    so_far = eventually(lambda: api.get(location).json().get("progress"))
    assert api.get(location, params={"wait": 0.2}).json()["status"] == "running"
    assert api.post("/v1/solve", json=PATH | {"solvers": ["learned"]}).json()["status"] == "done"
    cancelled = api.post(f"{location}/cancel").json()
    assert (cancelled["status"], [r["status"] for r in cancelled["results"]]) == ("cancelled", ["ok", "time_limit"])
    assert cancelled["best"]["objective"] <= so_far["objective"]
    assert api.get(location).json() == cancelled
    after = api.post("/v1/solve", json=PATH)  # it would wait 100 s behind a solver that had not stopped
    assert after.status_code == 200
    assert api.post(f"{after.headers['location']}/cancel").json()["status"] == "done"


def test_solve_answers_202_when_the_wait_runs_out(api):
    reply = api.post("/v1/solve?wait=0", json=LONG | {"time_limit": 0.3})
    assert reply.status_code == 202
    assert api.get(reply.headers["location"], params={"wait": 60}).json()["status"] == "done"


def test_many_waiting_clients_each_get_their_own_answer(api):
    def solve(leaves):
        return api.post("/v1/solve", json=star(leaves)).json()["best"]["solution"]

    with ThreadPoolExecutor(80) as pool:
        assert list(pool.map(solve, range(2, 162))) == [[f"hub{leaves}"] for leaves in range(2, 162)]


@pytest.mark.parametrize(
    ("solution", "feasible", "objective", "reason"),
    [
        (None, None, None, None),
        (["a", "c"], True, 2, None),
        (["a"], False, None, "the edge from 'b' to 'c' is not covered"),
        (["b", "b"], False, None, "the solution repeats 'b'"),
        (["z"], False, None, "'z' is not a node"),
    ],
)
def test_evaluate_reads_and_scores(api, solution, feasible, objective, reason):
    found = api.post("/v1/evaluate", json=PATH | {"solution": solution}).json()
    assert (found["instance"], found["labels"]) == ({"nodes": 3, "edges": 2}, ["a", "b", "c"])
    assert (found["feasible"], found["objective"], found["reason"]) == (feasible, objective, reason)


def test_evaluate_takes_a_file_with_a_solution(api):
    data = files()["csv"]
    by_query = api.post("/v1/evaluate?problem=max_cut&solution=2,4", content=data).json()
    by_form = api.post("/v1/evaluate?problem=max_cut", files={"file": data, "solution": b"[2, 4]"}).json()
    assert by_query == by_form
    assert (by_query["objective"], by_query["input"]["columns"]["weight"]) == (13.25, "weight")


def test_errors_are_problem_documents(api):
    assert_problem(api.post("/v1/solve", json=PATH | {"solvers": ["magic"]}), 422, "'magic'")
    assert_problem(api.post("/v1/solve?time_limit=5", json=PATH), 422, "options in the body")
    assert_problem(api.post("/v1/solve?wait=soon", json=PATH), 422, "wait")
    assert_problem(api.post("/v1/solve?problem=tsp", json=PATH), 422, "whole JSON request")
    assert_problem(api.post("/v1/solve?problem=tsp", files={"a": b"1", "b": b"2"}), 422, "exactly one file")
    assert_problem(api.get("/v1/jobs/nothing"), 404, "no such job")
    assert_problem(api.post("/v1/jobs/nothing/cancel"), 404, "no such job")
    assert_problem(api.get("/v1/solve"), 405, "Not Allowed")


def test_a_set_cover_request_is_solved_checked_and_proven(api):
    request = {"problem": "set_cover", "graph": SET_SYSTEM}
    job = api.post("/v1/solve", json=request).json()
    assert (job["best"]["objective"], job["best"]["solution"], job["best"]["optimal"]) == (4.5, ["b", "c"], True)
    assert job["instance"] == {"nodes": 4, "edges": 7}
    assert {"learned", "learned_search", "greedy", "ortools"} < {result["solver"] for result in job["results"]}
    checked = api.post("/v1/evaluate", json=request | {"solution": ["a", "c"]}).json()
    assert (checked["feasible"], checked["reason"]) == (False, "the element 'x' is not covered")
    uncoverable = request | {"graph": SET_SYSTEM | {"nodes": [1, "lost"]}}
    assert_problem(api.post("/v1/solve", json=uncoverable), 422, "no set covers the element 'lost'")


def test_a_remembered_request_comes_back_as_it_was_sent(api):
    data, options = "from,to\nÅs,b\n".encode("cp1252"), {"problem": "max_cut", "solvers": "greedy"}
    job = api.post("/v1/jobs?remember=true", files={"file": ("calls.csv", data)}, data=options).json()
    sent = api.get(f"/v1/jobs/{job['id']}/request").json()
    assert (sent["options"], sent["file_name"], base64.b64decode(sent["file"])) == (options, "calls.csv", data)
    large = api.post("/v1/jobs", params=options | {"remember": True}, content=data + b"\n" * 2**20).json()
    assert api.get(f"/v1/jobs/{large['id']}/request").json()["file"] is None
    assert_problem(api.get(f"/v1/jobs/{api.post('/v1/jobs', json=PATH).json()['id']}/request"), 404, "remember")
    assert_problem(api.post("/v1/jobs?remember=true", json=PATH), 422, "file upload")


def test_an_id_cannot_name_another_key_in_redis(api):
    batch = api.post("/v1/batches", json={"problem": "tsp", "graphs": [LONG["graph"]], "time_limit": 100}).headers[
        "location"
    ]
    for method in ("GET", "DELETE"):
        assert_problem(api.request(method, f"{batch}:open"), 404, "no such batch")
    assert api.delete(batch).status_code == 204
