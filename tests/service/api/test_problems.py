"""The list of problems, and the options that travel with a stored job."""

from greedyq.problems.registry import PROBLEMS


def test_each_problem_lists_its_question_and_options(api):
    listed = {one["name"]: one for one in api.get("/v1/problems").json()["problems"]}
    assert list(listed) == list(PROBLEMS)
    assert all(one["question"].endswith("?") and "time_limit" in one["options"] for one in listed.values())
    assert (listed["influence"]["required"], listed["qubo"]["solved_as"]) == (["budget"], "max_cut")
    assert "include" not in listed["tsp"]["options"]


def test_a_batch_of_a_reduced_problem_keeps_its_fixed_nodes(api):
    graphs = [{"edges": [["hub", leaf] for leaf in range(count)]} for count in (2, 3)]
    request = {"problem": "independent_set", "graphs": graphs, "exclude": [0], "solvers": ["learned"]}
    batch = api.get(f"/v1/batches/{api.post('/v1/batches', json=request).json()['id']}?wait=60").json()
    assert [(job["objective"], job["optimal"]) for job in batch["jobs"]] == [(1, True), (2, True)]


def test_a_file_takes_its_budget_and_lists_from_the_query_string(api):
    table = "set,element\na,1\na,2\nb,2\nb,3\nb,4\nc,5\nd,6\n"
    best = api.post("/v1/solve?problem=max_coverage&budget=2&include=c&exclude=a,d", content=table).json()["best"]
    assert (best["solution"], best["gains"], len(best["covered_by"])) == (["b", "c"], [3, 1], 4)
