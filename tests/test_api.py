"""The routes, against a real `greedyq serve`."""

import gzip
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from samples import files, tsplib
from servers import eventually

PATH = {"problem": "vertex_cover", "graph": {"edges": [["a", "b"], ["b", "c"]]}}
LONG = {
    "problem": "tsp",
    "graph": {"points": np.random.default_rng(0).random((400, 2)).tolist()},
    "solvers": ["learned", "ortools"],
    "time_limit": 100,
}


def star(leaves):
    return PATH | {"graph": {"edges": [[f"hub{leaves}", leaf] for leaf in range(leaves)]}, "solvers": ["learned"]}


def assert_problem(reply, status, cause):
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json")
    assert reply.json()["status"] == status
    assert cause in reply.json()["detail"]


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
    assert results["edge_greedy"] == {"status": "ok", "objective": 2, "gap": 1.0, **how}
    card = api.get("/v1/models").json()["models"][0]
    assert results["learned"]["model"] == results["learned_search"]["model"] == f"vertex_cover@{card['sha256'][:12]}"
    assert job["summary"].startswith("The learned policy alone tied with the best baseline (greedy)")
    assert results["ortools"]["status"] == "optimal"
    assert api.get(f"/v1/jobs/{job['id']}").json()["best"] == job["best"]


def test_nothing_is_optimal_without_a_proof_and_all_solutions_can_be_had(api):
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


def test_a_work_limit_makes_a_job_repeat(api):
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


def test_small_requests_pass_while_large_inputs_are_read(api):
    roads = "".join(f"{n},{(n + step) % 1500},{step}\n" for n in range(1500) for step in range(1, 40))
    with ThreadPoolExecutor(2) as pool:
        slow = [pool.submit(api.post, "/v1/evaluate?problem=tsp", content=roads) for _ in range(2)]
        answered = 0
        while not any(future.done() for future in slow):
            answered += api.post("/v1/evaluate", json=PATH).is_success
    assert [future.result().json()["instance"]["nodes"] for future in slow] == [1500, 1500]
    assert answered > 10


def test_files_come_raw_gzipped_or_in_a_form(api):
    data, query = files()["gset"], {"problem": "max_cut", "solvers": "greedy,ortools"}
    replies = [
        api.post("/v1/solve", params=query, content=data, headers={"content-type": "application/json"}),
        api.post("/v1/solve", params=query, content=gzip.compress(data)),
        api.post("/v1/solve", params=query, files={"upload": ("graph.txt", data)}),
        api.post("/v1/solve", data=query, files={"file": ("graph.gz", gzip.compress(data))}),
    ]
    assert [(reply.json()["best"]["objective"], reply.json()["input"]["format"]) for reply in replies] == [
        (13.25, "gset")
    ] * 4


def test_a_tsplib_tour_counts_from_one_and_begins_at_the_start(api):
    text = tsplib("EUC_2D", "1 0 0\n2 3 0\n3 3 4")
    best = api.post("/v1/solve?problem=tsp&start=3&end=1", content=text).json()["best"]
    assert (best["solution"], best["objective"], best["optimal"]) == ([3, 2, 1], 7, True)


def test_an_instance_of_several_chunks_arrives_whole(api):
    text = "p edge 900000 2\ne 1 900000\ne 900000 5\n"
    job = api.post("/v1/solve?problem=vertex_cover&solvers=learned&time_limit=30", content=text).json()
    assert job["best"]["solution"] == [900000]
    assert "training range" in job["warnings"][0]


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


def test_large_bodies_are_refused_however_they_come(api):
    url, rows = "/v1/solve?problem=max_cut", b"1 2\n" * 1_300_000
    assert_problem(api.post(url, content=rows), 413, "--max-body-bytes")
    assert_problem(api.post(url, content=iter([rows])), 413, "--max-body-bytes")
    assert_problem(api.post(url, content=gzip.compress(rows * 4)), 413, "--max-unpacked-bytes")


def test_models_have_cards_and_can_be_named(api):
    cards = api.get("/v1/models").json()["models"]
    assert [card["name"] for card in cards] == ["vertex_cover", "max_cut", "tsp", "set_cover"]
    assert all(card["validation"]["ratio_to_greedy"] < 1 for card in cards)
    assert api.post("/v1/solve", json=PATH | {"model": "vertex_cover"}).json()["best"]["objective"] == 1


@pytest.mark.parametrize("path", ["/v1/solve", "/v1/evaluate", "/v1/batches"])
def test_the_openapi_examples_work(api, path):
    operation = api.get("/openapi.json").json()["paths"][path]["post"]
    assert "$defs" not in json.dumps(operation)
    for example in operation["requestBody"]["content"]["application/json"]["examples"].values():
        found = api.post(path, json=example["value"]).json()
        assert found["best"]["optimal"] if path == "/v1/solve" else found.get("feasible") or found["jobs"]


def test_the_readme_shows_a_real_response(api):
    readme = (Path(__file__).parent.parent / "README.md").read_text()
    shown = json.loads(re.search(r"```json\n(.*?)```", readme, re.DOTALL)[1])
    real = api.post("/v1/solve", content=re.search(r"-d '(.*?)'", readme, re.DOTALL)[1]).json()
    for result, whole in zip(shown.pop("results"), real["results"], strict=True):
        del result["seconds"]
        assert result.items() <= whole.items()
    assert shown == {name: real[name] for name in shown}


def test_every_example_in_the_input_manual_is_read_as_its_heading_says(api):
    manual = (Path(__file__).parent.parent / "docs" / "inputs.md").read_text()
    examples = re.findall(r"`problem=(\w+)`, read as `(\w+)`:\n\n```\w*\n(.*?)```", manual, re.DOTALL)
    assert len(examples) > 10
    for problem, name, text in examples:
        assert api.post(f"/v1/evaluate?problem={problem}", content=text).json()["input"]["format"] == name
