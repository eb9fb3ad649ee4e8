"""Update rules that users upload, or give as files, and choose for `learned_search`."""

import json

import networkx as nx
import pytest
from typer.testing import CliRunner

import greedyq
from greedyq.models.checkpoint import shipped
from greedyq.models.rule_checkpoint import shipped_rule
from greedyq.service.cli.commands import app
from support.api import assert_problem
from support.replicas import write_bad_rule

GRAPH = nx.gnm_random_graph(400, 2400, seed=0)
SEARCH = {"solvers": ["learned_search"], "time_limit": 60, "work_limit": 20_000, "threads": 1}
SEARCH_FLAGS = "--problem", "max_cut", "--solvers", "learned_search", "--time-limit", 60, "--work-limit", 20_000


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture
def rule(tmp_path):
    return write_bad_rule(tmp_path / "rule.safetensors")


@pytest.fixture
def graph_file(tmp_path):
    nx.write_edgelist(GRAPH, tmp_path / "graph.txt", data=False)
    return tmp_path / "graph.txt"


def test_the_library_searches_with_a_rule_file_and_leaves_the_policy_alone(rule):
    options = SEARCH | {"solvers": ["learned_search", "learned"]}
    default, named, mine = (
        {result.solver: result for result in greedyq.solve(GRAPH, "max_cut", model=model, **options).results}
        for model in (None, "max_cut:search", str(rule))
    )
    assert default["learned_search"].model == named["learned_search"].model == shipped_rule("max_cut").name
    assert mine["learned_search"].model.startswith(f"{rule}@")
    assert mine["learned_search"].objective < default["learned_search"].objective
    assert (mine["learned"].model, mine["learned"].objective) == (shipped("max_cut").name, default["learned"].objective)
    with pytest.raises(greedyq.InputError, match="trained for max_cut, not vertex_cover"):
        greedyq.solve(GRAPH, "vertex_cover", model=str(rule))
    with pytest.raises(greedyq.InputError, match="max_cut:search is not a model for vertex_cover"):
        greedyq.solve(GRAPH, "vertex_cover", model="max_cut:search")


def test_the_command_searches_with_a_rule_file_and_names_a_damaged_one(rule, graph_file):
    job = json.loads(command("solve", graph_file, *SEARCH_FLAGS, "--model", rule, "--json").stdout)
    assert job["results"][0]["model"].startswith(f"{rule}@")
    rule.write_bytes(rule.read_bytes()[:-1])
    ended = command("solve", graph_file, *SEARCH_FLAGS, "--model", rule)
    assert ended.exit_code == 2
    assert f"{rule}: not a readable safetensors file" in ended.stderr


def test_an_uploaded_rule_gives_a_job_the_same_answer_as_its_file(api, rule):
    with greedyq.Client(str(api.base_url)) as client:
        card = client.push_model(rule, "noisy")
        try:
            assert (card.kind, card.problem, client.models()[-1]) == ("search", "max_cut", card)
            remote = client.solve(GRAPH, "max_cut", model="noisy", explain=True, **SEARCH)
            with pytest.raises(greedyq.InputError, match="trained for max_cut, not vertex_cover"):
                client.solve(GRAPH, "vertex_cover", model="noisy")
        finally:
            client.delete_model("noisy")
        assert remote.results[0].model == f"noisy@{card.sha256[:12]}"
        assert remote.solution == greedyq.solve(GRAPH, "max_cut", model=str(rule), **SEARCH).solution
        assert remote.objective < client.solve(GRAPH, "max_cut", model="max_cut:search", **SEARCH).objective
    assert_problem(api.post("/v1/models", content=rule.read_bytes()[:-1] + b"\x01"), 422, "checksum")


def test_the_command_pushes_a_rule_and_a_job_uses_it(api, rule, graph_file):
    url = "--url", api.base_url
    name = command("models", "push", rule, *url).stdout.strip()
    listed = command("models", "list", *url).stdout
    solved = command("solve", graph_file, *SEARCH_FLAGS, "--model", name, "--json", *url)
    assert command("models", "delete", name, *url).exit_code == 0
    assert name in listed
    assert "max_cut:search" in listed
    assert json.loads(solved.stdout)["results"][0]["model"].startswith(f"{name}@")
