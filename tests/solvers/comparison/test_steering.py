"""`stop_at`, `stop_gap`, `deadline` and `threads`, and the order of the steps."""

import math

import numpy as np
import pytest

from greedyq.problems.kernels.clock import now
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Options, load
from greedyq.solvers.comparison.plan import anytime_solvers, plan_steps
from greedyq.solvers.comparison.run import ComparisonRun, compare, run_step, run_together
from greedyq.solvers.comparison.summary import summary
from greedyq.solvers.comparison.time_limits import TimeLimits
from greedyq.solvers.registry import TOOLKITS, solvers_for
from greedyq.solvers.results import Result
from greedyq.solvers.types import BOUND, FIRST_BOUND, FIRST_SEARCH, PROBE
from greedyq.solvers.warm import warm_up_problem
from support.problems import every_problem, hard
from support.solvers import run_search

TSP = PROBLEMS["tsp"]
CUT = PROBLEMS["max_cut"]


def defaults(problem):
    return [name for name, solver in solvers_for(problem.name).items() if solver.default]


def time_limits(options, solvers):
    """Each step's limit in a TSP job in which every step uses all its time."""
    pending, finished, left = list(plan_steps("tsp", solvers, options)), {}, options.deadline or math.inf
    while pending:
        limits = TimeLimits(options, anytime_solvers("tsp", solvers), finished, pending, left)
        finished[pending[0]] = Result(pending[0], "ok", limits.of(pending[0]))
        left -= finished[pending.pop(0)].seconds
    return {step: result.seconds for step, result in finished.items()}


@every_problem
def test_stop_at_ends_the_search_and_skips_the_later_solvers(problem):
    instance = hard(problem)
    target = run_search(problem, instance, work=20_000).objective
    found = compare(problem, instance, ["greedy", "greedy_search", "ortools"], Options(5, stop_at=target, prove=False))
    greedy, search, ortools = found.results
    assert problem.sign * search.objective <= problem.sign * target < problem.sign * greedy.objective
    assert (search.status, search.settings["stopped"]) == ("ok", "early, because an answer reached stop_at")
    assert (ortools.status, ortools.reason) == ("skipped", "an answer reached stop_at first")
    assert summary(found).endswith(". The job ended when an answer reached stop_at.")


@every_problem
@pytest.mark.parametrize("solver", ["learned_search", "ortools"])
@pytest.mark.parametrize("option", ["stop_at", "stop_gap"])
def test_a_loose_target_ends_a_job_that_would_take_an_hour(problem, solver, option):
    instance = hard(problem, 200)
    greedy = run_search(problem, instance, "greedy").objective
    target = {"stop_at": greedy * (1 + 0.2 * problem.sign), "stop_gap": 0.9}[option]
    found = compare(problem, instance, [solver], Options(3600, **{option: target}))
    (result,) = found.results
    assert result.status in ("ok", "optimal")
    assert option in result.settings["stopped"]
    if option == "stop_gap":
        assert abs(result.objective - found.verdict.bound) <= 0.9 * min(result.objective, found.verdict.bound)


def test_a_gap_that_only_the_search_can_reach_does_not_wait_for_the_full_bound():
    found = compare(TSP, hard(TSP, 500), ["learned", "learned_search"], Options(3600, stop_gap=0.017))
    learned, search = found.results
    assert search.objective <= 1.017 * found.verdict.bound < learned.objective
    assert (found.steps[BOUND].status, search.settings["start"]) == ("skipped", "greedy")


def test_an_unreachable_target_stops_nothing():
    found = compare(CUT, hard(CUT), ["learned_search"], Options(60, work_limit=20_000, stop_at=1e9, stop_gap=0))
    (search,) = found.results
    assert (search.status, "stopped" in search.settings, search.settings["work"] >= 15_000) == ("ok", False, True)
    assert search.trace[0] == found.steps[FIRST_SEARCH].trace[0]


def test_cp_sat_stops_on_its_own_bound():
    instance = CUT.classic(np.random.default_rng(0), 150)
    (result,) = compare(CUT, instance, ["ortools"], Options(3600, stop_gap=0.5, prove=False)).results
    assert result.objective < result.bound <= 1.5 * result.objective
    assert "stop_gap" in result.settings["stopped"]


def test_in_a_batch_only_the_job_that_met_its_target_skips_the_step():
    runs = [ComparisonRun(TSP, hard(TSP, 50), ["learned", "greedy"], Options(stop_at=at)) for at in (1e9, -1e9)]
    for run in runs:
        run.steps["greedy"] = Result("greedy", "time_limit", 0.0, 0.0)
    assert [result.solution is None for result in run_together(runs, "learned")] == [True, False]


def test_only_short_steps_come_before_the_main_solver():
    solvers = ["ortools", "greedy_search", "learned_search"]
    limits = time_limits(Options(30), solvers)
    assert list(limits) == [FIRST_BOUND, PROBE, "learned_search", BOUND, "greedy_search", "ortools"]
    assert limits[FIRST_BOUND] + limits[PROBE] <= 1


def test_the_full_bound_tightens_the_first(monkeypatch):
    monkeypatch.setattr("greedyq.solvers.comparison.time_limits._FIRST_BOUND_SECONDS", 0)
    found = compare(CUT, hard(CUT, 600), ["greedy_search"], Options(60, work_limit=1_000_000))
    assert found.verdict.bound == found.steps[BOUND].bound < found.steps[FIRST_BOUND].bound


@pytest.mark.parametrize("problem", PROBLEMS)
def test_only_a_search_with_a_part_for_the_gpu_goes_to_the_policy_queue(problem):
    queues = set(plan_steps(problem, ["learned_search"], Options()).values())
    assert ("policy" in queues) == (problem in ("vertex_cover", "independent_set", "max_cut", "qubo", "ising"))


@pytest.mark.parametrize("deadline", [0.05, 1, 100])
@pytest.mark.parametrize("extra", [{}, {"keep": 5}, {"stop_gap": 0.0}])
def test_the_steps_share_a_deadline_and_learned_search_gets_the_main_part(deadline, extra):
    limits = time_limits(Options(deadline, deadline=deadline, **extra), defaults(TSP))
    assert sum(limits.values()) <= deadline * (1 + 1e-9)
    assert min(limits.values()) > 0
    assert limits.get(FIRST_SEARCH, 0) + limits["learned_search"] > 0.54 * deadline
    assert [step for step in limits if step in defaults(TSP)][:2] == ["learned", "learned_search"]


def test_a_distant_deadline_changes_no_time_limit():
    assert time_limits(Options(1, deadline=20), defaults(TSP)) == time_limits(Options(1), defaults(TSP))


@every_problem
def test_a_job_keeps_to_its_deadline(problem):
    warm_up_problem(problem, [*defaults(problem), BOUND], "cpu")
    instance, started = hard(problem, 1500), now()
    found = compare(problem, instance, defaults(problem), Options(60, deadline=1, keep=3))
    assert now() - started < 5
    assert "failed" not in {result.status for result in found.steps.values()}
    assert found.steps["learned_search"].objective is not None


@pytest.mark.parametrize("solvers", [["greedy", "two_opt"], ["greedy_search", "greedy", "ortools"]])
def test_after_the_deadline_only_the_first_solver_still_answers(solvers):
    run = ComparisonRun(TSP, hard(TSP), solvers, Options(deadline=1), started=now() - 2)
    for step in run.pending:
        run.steps[step] = run_step(run, step)
    first, *rest = run.comparison.results
    assert len(first.solution) == 400
    assert {(result.status, result.reason) for result in rest} == {("skipped", "the deadline left no time for it")}


def test_a_search_is_offered_the_threads_and_reports_those_that_it_used(monkeypatch):
    search = load(TOOLKITS["tsp"].search)
    assert run_search(TSP, hard(TSP), work=1000, threads=3).threads == 1
    monkeypatch.setattr(search, "threads", property(lambda self: self._budget.threads))
    assert run_search(TSP, hard(TSP), work=1000, threads=3).threads == 3


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(("problem", "solver"), [(CUT, "ortools"), (TSP, "lin_kernighan")])
def test_a_baseline_gets_at_least_the_same_threads(problem, solver, threads):
    (result,) = compare(problem, hard(problem, 60), [solver], Options(0.1, prove=False, threads=threads)).results
    assert result.threads >= threads if solver == "ortools" else result.threads == threads


def test_cp_sat_repeats_under_a_work_limit_on_two_threads():
    first, again = (run_search(CUT, hard(CUT, 60), "ortools", 30_000, threads=2) for _ in range(2))
    assert (first.threads, first.solution.tolist()) == (2, again.solution.tolist())
