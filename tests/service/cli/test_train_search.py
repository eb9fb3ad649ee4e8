"""`greedyq train --search`."""

import re
from dataclasses import dataclass, replace

import networkx as nx
import numpy as np
import pytest
from typer.testing import CliRunner

import greedyq
from greedyq.models.files import read_arrays, snapshot_of
from greedyq.models.rule_checkpoint import parse_model, shipped_rule
from greedyq.models.training.search import config, evolution
from greedyq.models.training.search.fitness import Trial
from greedyq.service.cli.commands import app
from greedyq.solvers.comparison.run import compare
from greedyq.solvers.training import held_out, search_rule
from support.problems import hard
from support.replicas import every_replica_problem, search_class, write_bad_rule
from support.solvers import run_search


@dataclass(frozen=True)
class SmallConfig(config.SearchConfig):
    population: int = 6
    trials: int = 2
    graphs: int = 4
    largest: int = 300
    most_sweeps: int = 60

    def for_dense_rule(self):
        return replace(self, steps=0)


@pytest.fixture(autouse=True)
def _small(monkeypatch):
    monkeypatch.setattr(search_rule, "SearchConfig", SmallConfig)
    monkeypatch.setattr(search_rule, "_REPORT_SECONDS", (0.01,))
    monkeypatch.setattr(search_rule, "_REPORT_RUNS", 2)


def train(out, *flags, problem="max_cut"):
    return CliRunner().invoke(app, ["train", "--search", "--problem", problem, "--out", *map(str, (out, *flags))])


def read(path):
    return parse_model(path.read_bytes(), path.name)


def interrupt(monkeypatch, generations, out, *flags):
    """Trains with a snapshot after every generation, and presses Ctrl-C during the one after `generations`."""
    real, calls = Trial.value, iter(range(generations * SmallConfig.population * SmallConfig.trials + 1))

    def value(*arguments):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return real(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(evolution, "_SNAPSHOT_SECONDS", -1)
        patch.setattr(Trial, "value", value)
        return train(out, *flags)


def write_graphs(folder, graphs):
    folder.mkdir()
    for number, graph in enumerate(graphs):
        nx.write_edgelist(graph, folder / f"{number}.txt", data=False)
    return folder


@every_replica_problem
def test_a_few_generations_give_a_rule_that_a_search_can_use(problem, tmp_path):
    ended = train(out := tmp_path / "rule", "--steps", 3, problem=problem.name)
    assert (ended.exit_code, "annealing" in ended.stdout) == (0, True)
    model = read(out)
    assert model.card["command"] == f"greedyq train --problem {problem.name} --steps 3 --search --seed 0 --out rule"
    assert (model.rule.coefficients != search_class(problem).first_guess.coefficients).any()
    assert run_search(problem, hard(problem), "learned_search", rule=model).model == model.name
    assert list(tmp_path.iterdir()) == [out]


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    whole, resumed, other = (tmp_path / name for name in ("whole", "resumed", "other"))
    train(whole, "--steps", 8)
    train(other, "--steps", 8, "--seed", 1)
    stopped = interrupt(monkeypatch, 5, resumed, "--steps", 8)
    assert (stopped.exit_code, "same command resumes" in stopped.stderr, resumed.exists()) == (130, True, False)
    assert len(read_arrays(snapshot_of(resumed))[0]["history"]) == 5
    interrupt(monkeypatch, 2, resumed, "--steps", 8)
    assert len(read_arrays(snapshot_of(resumed))[0]["history"]) == 7
    assert train(resumed, "--steps", 8).exit_code == 0
    assert read(resumed).card["sha256"] == read(whole).card["sha256"] != read(other).card["sha256"]
    assert not snapshot_of(resumed).exists()


def test_a_snapshot_is_refused_under_other_settings_or_when_damaged(tmp_path, monkeypatch):
    interrupt(monkeypatch, 1, out := tmp_path / "rule", "--steps", 8)
    ended = train(out, "--steps", 9)
    assert (ended.exit_code, "other settings" in ended.stderr) == (2, True)
    snapshot_of(out).write_bytes(b"damaged")
    ended = train(out, "--steps", 8)
    assert (ended.exit_code, str(snapshot_of(out)) in ended.stderr) == (2, True)


def test_a_rule_with_several_states_is_fine_tuned_and_then_used(tmp_path, monkeypatch):
    monkeypatch.setattr(search_rule.search_of("max_k_cut"), "training", {})
    graphs = [nx.gnm_random_graph(200, 2000, seed) for seed in range(3)]
    flags = "--graphs", write_graphs(tmp_path / "mine", graphs), "--steps", 2
    refused = train(out := tmp_path / "rule", *flags, problem="max_k_cut")
    assert (refused.exit_code, "--option groups" in refused.stderr) == (2, True)
    assert train(out, *flags, "--option", "groups=4", problem="max_k_cut").exit_code == 0
    assert "--option groups=4" in read(out).card["command"]
    job = greedyq.solve(graphs[0], "max_k_cut", groups=4, model=out, solvers=["learned_search"], work_limit=5000)
    assert job.results[0].model.endswith(read(out).card["sha256"][:12])


def test_a_run_can_be_given_minutes(tmp_path):
    assert train(out := tmp_path / "rule", "--minutes", 0.002).exit_code == 0
    assert "--minutes 0.002" in read(out).card["command"]


@every_replica_problem
def test_fine_tuning_changes_the_shipped_weights_only_if_that_helps(problem, tmp_path):
    folder = write_graphs(tmp_path / "mine", (nx.gnm_random_graph(300, 2400, seed) for seed in range(5)))
    ended = train(out := tmp_path / "rule", "--graphs", folder, "--steps", 3, problem=problem.name)
    assert ended.exit_code == 0, ended.output
    card = read(out).card
    helped = card["validation"]["gaps"]["new"] < card["validation"]["gaps"]["shipped"]
    assert (card["sha256"] != shipped_rule(problem.name).card["sha256"]) == helped
    assert ("held-out files" if helped else "has the shipped weights") in ended.stdout
    assert "--graphs mine" in card["command"]
    assert str(tmp_path) not in str(card)


def test_fine_tuning_improves_a_bad_rule(tmp_path, monkeypatch):
    bad = read(write_bad_rule(tmp_path / "bad"))
    monkeypatch.setattr("greedyq.solvers.training.search_rule.shipped_rule", lambda problem: bad)
    folder = write_graphs(tmp_path / "mine", (nx.gnm_random_graph(300, 2400, seed) for seed in range(5)))
    out = tmp_path / "rule"
    assert "held-out files" in train(out, "--graphs", folder, "--steps", 30).stdout
    gaps = read(out).card["validation"]["gaps"]
    assert gaps["new"] + 0.002 < gaps["shipped"]


def test_the_report_gives_the_gaps_of_whole_searches_on_whole_files_at_equal_time(tmp_path, monkeypatch):
    bad = read(write_bad_rule(tmp_path / "bad"))
    monkeypatch.setattr(search_rule, "evolve", lambda *_: (bad.rule, 1.0))
    monkeypatch.setattr(search_rule, "mean_gaps", lambda *_: {"new": 0.0, "shipped": 0.5})  # a gain that is not real
    jobs = []

    def repeatable(problem, graph, solvers, options):
        found = compare(problem, graph, solvers, replace(options, time_limit=600, work_limit=10_000))
        jobs.append((graph.size, options.time_limit, found.results[0]))
        return found

    monkeypatch.setattr(held_out, "compare", repeatable)
    folder = write_graphs(tmp_path / "mine", (nx.random_regular_graph(8, 700, seed) for seed in range(3)))
    report = train(tmp_path / "rule", "--graphs", folder, "--steps", 1).stdout
    assert {(size, seconds) for size, seconds, _ in jobs} == {(700, 0.01)}
    results = [result for *_, result in jobs]
    models = [read(tmp_path / "rule").name, shipped_rule("max_cut").name, None]
    assert [result.model for result in results] == 2 * models
    cuts = np.array([result.objective for result in results]).reshape(2, 3)
    gaps = 100 * (cuts.max(axis=1, keepdims=True) / cuts - 1).mean(axis=0)
    assert re.findall(r"(\w+) +([\d.]+)%", report) == [
        (name, f"{gap:.3f}") for name, gap in zip(("new", "shipped", "annealing"), gaps, strict=True)
    ]
    assert "At 0.01 s, the search is no better with the new rule" in report


def test_fine_tuning_needs_files_that_the_reductions_do_not_solve(tmp_path):
    folder = write_graphs(tmp_path / "trees", map(nx.path_graph, range(20, 25)))
    ended = train(tmp_path / "rule", "--graphs", folder, "--steps", 1)
    assert (ended.exit_code, "at least 3 files" in ended.stderr) == (2, True)


@pytest.mark.parametrize(
    ("problem", "flags", "cause"),
    [("tsp", (), "have an update rule"), ("max_cut", ("--form", "mean_field"), "leave --form")],
)
def test_options_that_do_not_apply_are_refused(tmp_path, problem, flags, cause):
    ended = train(tmp_path / "rule", *flags, problem=problem)
    assert (ended.exit_code, cause in ended.stderr) == (2, True)


def test_later_stages_train_the_weights_for_long_runs_and_the_dense_rule(tmp_path, monkeypatch):
    monkeypatch.setattr(
        SmallConfig, "for_long_runs", lambda self, _: replace(self, fewest_sweeps=1500, most_sweeps=1500, steps=1)
    )
    monkeypatch.setattr(SmallConfig, "for_dense_rule", lambda self: replace(self, steps=1))
    out = tmp_path / "rule"
    assert train(out, "--steps", 1).exit_code == 0
    rule, search = read(out).rule, search_rule.search_of("max_cut")
    assert rule.coefficients[:, -2:].any()
    assert (rule.dense.coefficients != search.dense_first_guess.coefficients).any()
    assert list(tmp_path.iterdir()) == [out]
