"""Trains the update rule of `learned_search` on generated graphs, or fine-tunes the shipped rule on a user's own."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any, get_args

import numpy as np
from numpy.random import Generator

from greedyq.models.files import snapshot_of
from greedyq.models.rule_checkpoint import RuleCheckpoint, parse_model, shipped_rule, write_rule
from greedyq.models.training.search.config import SearchConfig, Stage
from greedyq.models.training.search.evolution import evolve
from greedyq.models.training.search.fitness import Trial, mean_gaps
from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.spins import SpinSystem
from greedyq.problems.errors import InputError
from greedyq.problems.generators import spread
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.trainable import GeneratedProblem
from greedyq.solvers.base import Options, load
from greedyq.solvers.bench.suites import Suite
from greedyq.solvers.common.rule_search import RuleSearch
from greedyq.solvers.registry import TOOLKITS
from greedyq.solvers.training.dense_models import dense_systems
from greedyq.solvers.training.held_out import Contender, percent_gaps
from greedyq.solvers.warm import warm_up_problem

_MIN_CORE_NODES = 100  # a generated graph is drawn again if the reductions leave less, or if it has too many edges
_MAX_GENERATED_EDGES = 80_000
_VALIDATION_TRIALS = 120
# The fraction of a user's files that is held out for the report. The validation set is the same size.
_HELD_OUT_SHARE = 0.2
_PARTS_PER_LARGE_FILE = 4  # a user's graph over twice `SearchConfig.largest` is replaced by parts of that size
_FINE_TUNING_SPREADS = {"first_spread": 0.3, "last_spread": 0.1}
_REPORT_SECONDS = 0.1, 1.0  # the time limits at which the report compares the searches
_REPORT_RUNS = 10  # for each rule and time limit; fewer graphs are repeated with other seeds


def search_of(problem: str) -> type[RuleSearch[Any]]:
    return load(TOOLKITS[problem].search)


def config_for(problem: str, **chosen: Any) -> SearchConfig:
    """The settings that trained the problem's shipped rule, apart from those that are chosen and not None."""
    given = {name: value for name, value in chosen.items() if value is not None}
    return SearchConfig(problem, **search_of(problem).training | given)


def _generated_problem(name: str) -> GeneratedProblem[Any]:
    problem = PROBLEMS[name]
    assert isinstance(problem, GeneratedProblem)
    return problem


def generated_systems(config: SearchConfig, count: int, stream: bytes) -> list[SpinSystem]:
    """The spin systems of generated graphs' cores. Each `stream` gives different graphs."""
    return [system for _, system in islice(_generated(config, stream), count)]


def _generated(config: SearchConfig, stream: bytes) -> Iterator[tuple[Any, SpinSystem]]:
    """Endless graphs, each with the spin system of its core."""
    problem, search = _generated_problem(config.problem), search_of(config.problem)
    rng = np.random.default_rng([config.seed, *stream])
    while True:
        size = round(spread(rng, config.smallest, config.largest))
        graph = problem.generate(rng, rng.choice(search.families), size)
        if graph.edge_count <= _MAX_GENERATED_EDGES:
            yield from ((graph, system) for system in _systems(problem, [graph]) if system.size >= _MIN_CORE_NODES)


def train(config: SearchConfig, out: Path, command: str) -> str:
    """Write the rule to `out`. Returns a report on how the search does with it, on other generated graphs."""
    search, systems = search_of(config.problem), generated_systems(config, config.graphs, b"training")
    rule, seconds = evolve(search.first_guess, systems, config, snapshot_of(out))
    if config.minutes is None:
        rule, later_seconds = _later_stages(rule, config, out)
        seconds += later_seconds
    validation = generated_systems(config, min(config.graphs, _VALIDATION_TRIALS), b"validation")
    gaps = mean_gaps({"new": rule, "annealing": search.annealing}, validation_trials(validation, config))
    _write(out, rule, config, command, systems, seconds, gaps)
    held_out = [graph for graph, _ in islice(_generated(config, b"held out"), _REPORT_RUNS)]
    return _report(_generated_problem(config.problem), out, held_out, "other generated graphs")


def _later_stages(rule: UpdateRule, config: SearchConfig, out: Path) -> tuple[UpdateRule, float]:
    """Train the weights for long runs, and the dense rule if the search has one. Also returns the seconds taken."""
    long_seconds = dense_seconds = 0.0
    search = search_of(config.problem)
    long = config.for_long_runs(search.long_run_share)
    if long.steps:
        systems = generated_systems(long, long.graphs, b"long runs")
        rule, long_seconds = evolve(rule, systems, long, _snapshot(out, "long"), "long")
    dense = config.for_dense_rule()
    if dense.steps and search.dense_first_guess:
        trained, dense_seconds = evolve(
            search.dense_first_guess, dense_systems(dense), dense, _snapshot(out, "dense"), "dense"
        )
        rule = replace(rule, dense=trained)
    return rule, long_seconds + dense_seconds


def _snapshot(out: Path, stage: Stage) -> Path:
    return snapshot_of(out if stage == "main" else out.with_name(f"{out.name}.{stage}"))


def fine_tune(config: SearchConfig, suite: Suite, out: Path, command: str) -> str:
    """Write the rule to `out`. Returns a report on how the search does with it, on held-out files.

    If the new rule is no better on the validation files, the shipped weights are written instead.
    """
    problem = _generated_problem(config.problem)
    rng = np.random.default_rng(config.seed)
    config, shipped = replace(config, **_FINE_TUNING_SPREADS), shipped_rule(problem.name).rule  # type: ignore[arg-type]
    graphs = list(suite.instances.values())
    systems = [list(_systems(problem, _parts(problem, graph, config, rng))) for graph in graphs]
    files = [at for at in rng.permutation(len(graphs)) if systems[at]]
    if len(files) < 3:
        raise InputError(
            "--graphs needs at least 3 files that the reductions do not solve outright: one each for training, "
            f"validation and the final report. There are {len(files)}."
        )
    count = max(1, int(_HELD_OUT_SHARE * len(files)))
    held_out = [graphs[at] for at in files[: min(count, _REPORT_RUNS)]]
    validation = [system for at in files[count : 2 * count] for system in systems[at]]
    training = [system for at in files[2 * count :] for system in systems[at]]
    rule, seconds = evolve(shipped, training, config, snapshot_of(out))
    gaps = mean_gaps({"new": rule, "shipped": shipped}, validation_trials(validation, config))
    if gaps["new"] >= gaps["shipped"]:
        _write(out, shipped, config, command, training, seconds, gaps)
        return "Training found no better rule for these files, so the new file has the shipped weights."
    _write(out, rule, config, command, training, seconds, gaps)
    return _report(problem, out, held_out, "held-out files")


def _parts(problem: GeneratedProblem[Any], instance: Any, config: SearchConfig, rng: Generator) -> list[Any]:
    instance = problem.cap_costs(instance)
    if instance.size <= 2 * config.largest:
        return [instance]
    return [problem.part(instance, rng, 2 * config.largest) for _ in range(_PARTS_PER_LARGE_FILE)]


def _systems(problem: GeneratedProblem[Any], graphs: Iterable[Any]) -> Iterator[SpinSystem]:
    """Reduce each graph, as the search does. A graph that the reductions solve gives no system."""
    return filter(None, map(search_of(problem.name).system_of, graphs))


def validation_trials(systems: list[SpinSystem], config: SearchConfig) -> list[Trial]:
    rng = np.random.default_rng([config.seed, *b"validation trials"])
    count = max(len(systems), min(config.graphs, _VALIDATION_TRIALS))
    return [Trial.draw(systems[number % len(systems)], config, rng) for number in range(count)]


def _write(
    out: Path,
    rule: UpdateRule,
    config: SearchConfig,
    command: str,
    systems: list[SpinSystem],
    seconds: float,
    gaps: dict[str, float],
) -> None:
    traits: dict[str, list[float]] = {
        "nodes": [one.size for one in systems],
        "mean_degree": [len(one.neighbors) / one.size for one in systems],
    }
    card = {
        "problem": config.problem,
        "config": asdict(config),
        "command": command,
        "training_range": {name: [round(min(values), 2), round(max(values), 2)] for name, values in traits.items()},
        "training_seconds": round(seconds),
        "validation": {"gaps": gaps},
    }
    write_rule(out, rule, card)
    for stage in get_args(Stage):
        _snapshot(out, stage).unlink(missing_ok=True)


def _report(problem: GeneratedProblem[Any], out: Path, graphs: list[Any], noun: str) -> str:
    """Compare the rule in `out` with the shipped one and with annealing, as jobs would: whole searches, at equal time.

    Training scores single runs of equally many sweeps. Recombination and local search can erase a gain in that score.
    """
    model = parse_model(out.read_bytes(), out.name)
    assert isinstance(model, RuleCheckpoint)
    warm_up_problem(problem, ["learned_search", "greedy_search"], "cpu")
    runs = graphs * math.ceil(_REPORT_RUNS / len(graphs))
    columns = []
    for seconds in _REPORT_SECONDS:
        contenders = {
            "new": Contender("learned_search", Options(seconds, rule=model)),
            "shipped": Contender("learned_search", Options(seconds)),
            "annealing": Contender("greedy_search", Options(seconds)),
        }
        columns.append(percent_gaps(problem, runs, contenders))
    lines = [
        f"The search's mean gap to the best answer found, at equal time, in {len(runs)} runs on {noun}:",
        "  time_limit" + "".join(f"{seconds:7g} s" for seconds in _REPORT_SECONDS),
        *(f"  {name:10}" + "".join(f"{gaps[name]:8.3f}%" for gaps in columns) for name in columns[0]),
    ]
    no_gain = [
        f"{seconds:g} s"
        for seconds, gaps in zip(_REPORT_SECONDS, columns, strict=True)
        if gaps["new"] >= gaps["shipped"]
    ]
    if no_gain:
        lines.append(
            f"At {' and '.join(no_gain)}, the search is no better with the new rule than with the shipped one."
        )
    return "\n".join(lines)
