import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from greedyq.models.backends.compiled.replicas import ONE, Replicas
from greedyq.models.update_rule import LEARNED
from greedyq.problems.kernels.rng import seeded_state
from greedyq.problems.kernels.simd16 import LANES
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.common.replicas.threads import SharedReplicas
from support.problems import hard
from support.processors import PROCESSORS, run_compiled_for
from support.replicas import (
    NAMES,
    all_masks,
    annealed,
    every_replica_problem,
    rules,
    spin_values,
    system_of,
    tiny_graphs,
)

every_layout = pytest.mark.parametrize("count", [1, LANES])
every_rule = pytest.mark.parametrize("kind", ["learned", "annealing"])

# The systems come ready-made, so that only the sweeps are compiled.
ANNEAL = """
import pickle
from pathlib import Path
from support.replicas import annealed
cases = pickle.loads(Path("cases").read_bytes())
Path("spins").write_bytes(pickle.dumps([annealed(*case).spins for case in cases]))
"""


@every_replica_problem
@every_layout
@every_rule
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_sixteen_runs_reach_the_optimum_of_a_tiny_system(problem, count, kind):
    for graph in tiny_graphs(problem, 60):
        system, rule = system_of(problem, graph), rules(problem)[kind]
        ups = np.vstack([annealed(system, rule, count, 100, seed).solutions()[0] for seed in range(LANES // count)])
        best = spin_values(system, all_masks(system.size)).max()
        # The sweeps hold a coupling in 12 bits, so they cannot tell finer differences apart.
        assert spin_values(system, ups).max() == pytest.approx(best, abs=2**-10)


@every_replica_problem
@every_layout
@every_rule
def test_sweeps_beat_rounding_alone_and_report_true_values(problem, count, kind):
    system, rule = system_of(problem, hard(problem)), rules(problem)[kind]
    ups, values = annealed(system, rule, count, 300).solutions()
    assert ups.shape == (count, system.size)
    assert values == pytest.approx(spin_values(system, ups), rel=1e-5)
    assert values.mean() > annealed(system, rule, LANES, 0).solutions()[1].max()


@every_replica_problem
@every_layout
@every_rule
def test_a_run_depends_on_its_seed_and_not_on_the_run_before(problem, count, kind):
    system, rule = system_of(problem, hard(problem)), rules(problem)[kind]
    first, other = (annealed(system, rule, count, 10, seed) for seed in (1, 2))
    assert (first.spins != other.spins).any()
    other.begin(10)
    other.sweep(0.0, 1.0, 10, seeded_state(1))
    assert (first.spins == other.spins).all()
    assert len(np.unique(first.spins, axis=1).T) > count // 2


@pytest.mark.slow
@pytest.mark.parametrize("processor", PROCESSORS)
def test_every_processor_gives_the_same_spins(processor, tmp_path):
    cases = [
        (system_of(problem, hard(problem, 203)), rule, count, 40)
        for problem in map(PROBLEMS.get, NAMES)
        for rule in rules(problem).values()
        for count in (1, LANES)
    ]
    (tmp_path / "cases").write_bytes(pickle.dumps(cases))
    run_compiled_for(processor, ANNEAL, tmp_path)
    for case, spins in zip(cases, pickle.loads((tmp_path / "spins").read_bytes()), strict=True):
        assert spins.any()
        assert (spins == annealed(*case).spins).all()


@every_replica_problem
@pytest.mark.parametrize("count", [1, LANES])
@pytest.mark.parametrize("threads", [2, 3])
def test_threads_that_share_each_sweep_give_the_same_spins_as_one(problem, count, threads):
    system, rule = system_of(problem, problem.classic(np.random.default_rng(0), 700)), rules(problem)["learned"]
    quiet = replace(rule, coefficients=rule.coefficients * np.array([["noise" not in name] for name in LEARNED]))
    with ThreadPoolExecutor(threads - 1) as pool:
        pair = Replicas(system, quiet, count), SharedReplicas(system, quiet, count, pool, threads)
        start = np.random.default_rng(1).integers(ONE, size=(system.size, count))
        for replicas in pair:
            replicas.begin(20)
            for copy in replicas._spins:
                copy[: start.size] = start.ravel()
            replicas.sweep(0.0, 1.0, 5, seeded_state(0))
    assert (pair[0].spins != start).any()
    assert (pair[0].spins == pair[1].spins).all()
