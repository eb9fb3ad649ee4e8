"""What every environment must do, on every family that it trains on and on degenerate instances."""

import numpy as np
import pytest

from greedyq.models.decoding import PickRule, passes, prior_scores
from greedyq.problems.graph import Graph
from greedyq.problems.registry import PROBLEMS
from support.problems import every_problem, profile, score, tiny


def play(environment, rng):
    """Makes random moves, three at a time so that some conflict, and returns the total reward."""
    reward = 0.0
    while not environment.done:
        moves = environment.observe().moves
        reward += environment.apply(moves[rng.integers(len(moves), size=3)])
    return reward


def sample(problem, rng):
    return [problem.generate(rng, family, 25) for family in dict.fromkeys(problem.families)] + [
        tiny(problem.name, rng) for _ in range(150)
    ]


@every_problem
def test_any_moves_end_in_a_feasible_solution(problem):
    rng = np.random.default_rng(1)
    for instance in sample(problem, rng):
        environment = problem.environment(instance)
        play(environment, rng)
        expected = score(problem.name, instance, environment.solution().tolist())
        assert problem.objective(instance, environment.solution()) == pytest.approx(expected, rel=1e-12, abs=0)


@every_problem
def test_the_greedy_heuristic_finishes_from_any_state(problem):
    rng = np.random.default_rng(2)
    for instance in sample(problem, rng):
        environment = problem.environment(instance)
        for _ in range(rng.integers(4)):
            if not environment.done:
                environment.apply(rng.permutation(environment.observe().moves)[:2])
        environment.complete()
        assert environment.done
        assert score(problem.name, instance, environment.solution().tolist()) is not None


@every_problem
def test_rewards_are_an_increasing_affine_function_of_quality(problem):
    rng = np.random.default_rng(3)
    for family in dict.fromkeys(problem.families):
        instance = problem.generate(rng, family, 25)
        start = problem.environment(instance)
        clones = [start.clone() for _ in range(8)]
        rewards = [play(environment, rng) for environment in clones]
        objectives = [problem.objective(instance, environment.solution()) for environment in clones]
        assert np.corrcoef(rewards, objectives)[0, 1] == pytest.approx(1 if problem.sense == "max" else -1)


@every_problem
def test_agreeing_moves_reproduce_a_completed_solution(problem):
    rng = np.random.default_rng(6)
    size = 25 if profile(problem.name).offers_every_move else 7  # at size 7 a shortlist holds every move
    for instance in (problem.generate(rng, family, size) for family in problem.families):
        finished, again = problem.environment(instance), problem.environment(instance)
        finished.complete()
        while not again.done:
            moves = again.observe().moves
            again.apply(moves[finished.agrees(moves)][:1])
            assert finished.agrees(moves).any()
        ours, theirs = (problem.objective(instance, environment.solution()) for environment in (again, finished))
        assert ours == theirs or (profile(problem.name).reordering_can_improve and problem.sign * (ours - theirs) < 0)


@every_problem
def test_observations_match_the_observation_spec(problem):
    observation_spec = problem.environment.observation_specs[-1]
    for instance in sample(problem, np.random.default_rng(4)):
        for (decision,) in passes([problem.environment(instance)], prior_scores, PickRule(0.2)):
            state = decision.observation
            nodes, arcs, actions = len(state.node_scale), len(state.neighbors), len(state.moves)
            assert state.node_features.shape == (nodes, observation_spec.node_features)
            assert state.couplings.shape == (arcs, observation_spec.channels)
            assert state.action_features.shape == (actions, observation_spec.action_features)
            assert all(np.isfinite(field).all() for field in state)
            receivers = np.arange(nodes).repeat(np.diff(state.offsets))
            assert set(zip(receivers, state.neighbors, strict=True)) == set(
                zip(state.neighbors, receivers, strict=True)
            )
            assert (np.bincount(receivers, state.couplings[:, 0], nodes) <= 1.0001).all()


@pytest.mark.parametrize("problem", ["vertex_cover", "max_cut"])
@pytest.mark.parametrize("shape", ["path", "star", "matching"])
def test_awkward_graphs_take_few_passes(problem, shape):
    nodes = np.arange(1, 30_000)
    tails = {"path": nodes - 1, "star": 0 * nodes, "matching": nodes - 1}[shape]
    edges = np.column_stack([tails, nodes])[:: 2 if shape == "matching" else 1]
    environment = PROBLEMS[problem].environment(Graph.of(30_000, edges))
    assert sum(1 for _ in passes([environment], prior_scores, PickRule(0.06))) < 400


@every_problem
def test_agreeing_moves_reproduce_an_adopted_solution(problem):
    rng = np.random.default_rng(0)
    for _ in range(60):
        instance = tiny(problem.name, rng)
        greedy, teacher, student = (problem.environment(instance) for _ in range(3))
        greedy.complete()
        teacher.adopt(greedy.solution())
        while not student.done and (agreeing := teacher.agrees(moves := student.observe().moves)).any():
            student.apply(moves[agreeing][:1])
        if student.done:  # the last moves may be missing from a shortlist
            ours, theirs = (problem.objective(instance, one.solution()) for one in (student, greedy))
            assert problem.sign * (ours - theirs) <= 1e-9 * abs(theirs)
        assert student.done or not profile(problem.name).offers_every_move


@every_problem
def test_the_greedy_heuristic_finishes_even_past_its_deadline(problem):
    rng = np.random.default_rng(6)
    for _ in range(100):
        instance = tiny(problem.name, rng)
        environment = problem.environment(instance)
        environment.complete(deadline=0.0)
        for solution in (environment.solution(), problem.fallback(instance)):
            assert np.isfinite(problem.objective(instance, solution))
