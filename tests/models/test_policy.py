"""The quality of the shipped policies, and the invariances of their answers."""

from dataclasses import replace

import numpy as np

from greedyq.models.checkpoint import shipped
from greedyq.models.decoding import construct, passes
from greedyq.models.policy import Policy
from greedyq.problems.common.cities import Cities
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare
from support.instances import model_rb, unseen
from support.problems import every_problem, profile

COVER = PROBLEMS["vertex_cover"]


def shipped_decoder(name):
    """A function that completes a list of environments with the shipped policy."""
    policy = Policy(shipped(name))
    return lambda environments: construct(environments, policy.scorer, policy.pick_rule)


def objectives(problem, instances, finish):
    environments = [problem.environment(instance) for instance in instances]
    finish(environments)
    return np.array([problem.objective(i, e.solution()) for i, e in zip(instances, environments, strict=True)])


def test_a_tour_is_built_from_the_outside_in():
    cities, policy = PROBLEMS["tsp"].classic(np.random.default_rng(0), 400), Policy(shipped("tsp"))
    decisions = passes([PROBLEMS["tsp"].environment(cities)], policy.scorer, policy.pick_rule)
    late = next(decision.observation for (decision,) in decisions if decision.environment.paths < 30)
    assert np.median(np.hypot(*(cities.table[late.moves.ravel()] - 0.5).T)) < 0.25


@every_problem
def test_the_shipped_policy_beats_greedy_on_larger_unseen_instances(problem):
    margin = profile(problem.name).policy_margin
    instances = unseen(problem, 300, each=2)
    learned = objectives(problem, instances, shipped_decoder(problem.name))
    greedy = objectives(
        problem, instances, lambda environments: [environment.complete() for environment in environments]
    )
    assert np.mean(learned / greedy if problem.sense == "min" else greedy / learned) < 1 - margin


def test_the_cover_policy_beats_both_weighted_greedy_rules():
    cover, rng = PROBLEMS["vertex_cover"], np.random.default_rng(5)
    totals = np.zeros(3)
    for graph in unseen(cover, 300):
        weighted = replace(graph, node_weights=rng.uniform(1, 100, graph.size))
        found = compare(cover, weighted, ["learned", "greedy", "node_greedy"], Options(120, prove=False))
        totals += [result.objective for result in found.results]
    assert totals[0] < 0.995 * totals[1:].min()


@every_problem
def test_a_batch_gives_the_answers_that_its_members_get_alone(problem):
    build, instances = shipped_decoder(problem.name), unseen(problem, 40)
    alone = objectives(problem, instances, lambda environments: [build([environment]) for environment in environments])
    assert objectives(problem, instances, build).tolist() == alone.tolist()


@every_problem
def test_scaling_the_costs_scales_the_objective_exactly(problem):
    instance = unseen(problem, 80)[0]
    field = profile(problem.name).cost_field
    scaled = [replace(instance, **{field: getattr(instance, field) * 2.0**power}) for power in (0, -200, 200)]
    plain, small, large = objectives(problem, scaled, shipped_decoder(problem.name))
    assert plain == small * 2.0**200 == large / 2.0**200


def test_points_in_convex_position_are_toured_in_order():
    angles = np.sort(np.random.default_rng(0).uniform(0, 2 * np.pi, 40))
    environment = PROBLEMS["tsp"].environment(Cities("euclidean", np.column_stack([np.cos(angles), np.sin(angles)])))
    shipped_decoder("tsp")([environment])
    assert environment.solution().tolist() in ([*range(40)], [0, *range(39, 0, -1)])


def test_the_cover_policy_nearly_solves_model_rb_instances():
    rng = np.random.default_rng(1)
    graphs = [model_rb(rng, 25, 13)[0] for _ in range(8)]
    covers = [compare(COVER, graph, ["learned"], Options(600, prove=False)).results[0].objective for graph in graphs]
    assert np.mean(covers) <= 25 * 12 + 1.5
