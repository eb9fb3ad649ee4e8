import numpy as np

from greedyq.models.checkpoint import shipped
from greedyq.models.decoding import Episode, PickRule, construct_each, passes, pick
from greedyq.models.policy import Policy
from greedyq.problems.graph import Graph
from greedyq.problems.registry import PROBLEMS
from support.instances import unseen
from support.problems import every_problem


def test_a_pass_picks_its_fraction_plus_every_near_certain_move():
    state = PROBLEMS["vertex_cover"].environment(Graph.of(200, np.arange(200).reshape(-1, 2))).observe()
    advantages = -np.linspace(1, 2, 400)
    advantages[40:400:20] = -1e-4
    assert len(pick(state, advantages, PickRule(0.02))) == 4
    assert sorted(pick(state, advantages, PickRule(0.02, sure=1e-3))) == [*range(40, 400, 20)]


@every_problem
def test_passes_grow_far_slower_than_the_graph(problem):
    policy = Policy(shipped(problem.name))
    instances = [problem.generate(np.random.default_rng(0), problem.families[0], size) for size in (300, 3000)]
    few, many = (sum(1 for _ in passes([problem.environment(i)], policy.scorer, policy.pick_rule)) for i in instances)
    assert many < 3 * few


@every_problem
def test_a_missed_deadline_still_gives_a_solution(problem):
    (instance, *_), policy = unseen(problem, 200), Policy(shipped(problem.name))
    environment = problem.environment(instance)
    assert not construct_each([Episode(environment, policy_deadline=0.0)], policy.scorer, policy.pick_rule)[0].by_policy
    assert np.isfinite(problem.objective(instance, environment.solution()))
