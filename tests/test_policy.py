from dataclasses import replace

import numpy as np
import pytest
import torch

from greedyq.models.architecture import Architecture
from greedyq.models.backends.compiled.q_network import CompiledScorer
from greedyq.models.backends.pytorch.batch import collate
from greedyq.models.backends.pytorch.embedding import BeliefPropagation, MeanField
from greedyq.models.backends.pytorch.q_network import TorchScorer
from greedyq.models.checkpoint import shipped
from greedyq.models.decoding import PickRule, Run, construct, construct_each, passes, pick
from greedyq.models.device import DeviceError, resolve_device
from greedyq.models.policy import Policy
from greedyq.problems.graph import Graph
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.tsp.cities import Cities
from greedyq.solvers.base import Options
from greedyq.solvers.comparison.run import compare

every_problem = pytest.mark.parametrize("problem", PROBLEMS.values(), ids=list(PROBLEMS))
DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]


def unseen(problem, size, each=1):
    rng = np.random.default_rng(987)
    return [problem.generate(rng, family, size) for family in dict.fromkeys(problem.families) for _ in range(each)]


def building(name):
    policy = Policy(shipped(name))
    return lambda environments: construct(environments, policy.scorer, policy.pick_rule)


def objectives(problem, instances, finish):
    environments = [problem.environment(instance) for instance in instances]
    finish(environments)
    return np.array([problem.objective(i, p.solution()) for i, p in zip(instances, environments, strict=True)])


@every_problem
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("form", [None, "mean_field", "belief_propagation"])
def test_both_scorers_give_the_same_q_values_along_one_trajectory(problem, device, form):
    architecture, weights = shipped(problem.name).architecture, shipped(problem.name).weights
    if form:
        architecture, rng = (
            Architecture(problem.environment.observation_specs[-1], 48, 3, form),
            np.random.default_rng(0),
        )
        weights = {name: rng.normal(0, 0.1, shape).astype("f4") for name, shape in architecture.shapes().items()}
    batched = TorchScorer(architecture, weights, device)
    for decisions in passes(
        [problem.environment(instance) for instance in unseen(problem, 70)],
        CompiledScorer(weights, architecture.form),
        PickRule(0.1),
    ):
        for decision, scores in zip(decisions, batched([decision.observation for decision in decisions]), strict=True):
            np.testing.assert_allclose(scores.advantages, decision.scores.advantages, rtol=1e-3, atol=1e-6)
            np.testing.assert_allclose(scores.q_values, decision.scores.q_values, rtol=1e-4, atol=1e-3)


def test_the_sparse_backward_pass_matches_torch():
    problem = PROBLEMS["max_cut"]
    batch = collate(
        [problem.environment(instance).observe() for instance in unseen(problem, 20)], torch.device("cpu"), "mean_field"
    )
    layer = MeanField()
    mu = torch.randn(len(batch.node_scale), 16, requires_grad=True)
    (ours,) = torch.autograd.grad(
        layer.message_and_aggregate(batch.links.couplings, mu, batch.links).square().sum(), mu
    )
    (theirs,) = torch.autograd.grad((batch.links.couplings.to_dense() @ mu).square().sum(), mu)
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-4)


def test_belief_propagation_leaves_out_what_the_listener_said():
    problem = PROBLEMS["max_cut"]
    state = problem.environment(problem.classic(np.random.default_rng(0), 12)).observe()
    mu, weights, biases = torch.randn(len(state.node_scale), 4), torch.randn(3, 16, 4), torch.randn(3, 4)
    heard = zip(np.arange(len(mu)).repeat(np.diff(state.offsets)), state.neighbors, state.couplings, strict=True)
    couplings = {(j, i): torch.tensor(row) for i, j, row in heard}

    def update(own, i, without, step):
        terms = (a[:, None] * messages[k, to] for (k, to), a in couplings.items() if to == i and k != without)
        return own + (torch.cat([own, sum(terms, torch.zeros(3, 4)).ravel()]) @ weights[step] + biases[step]).relu()

    messages = {(i, j): mu[i] for i, j in couplings}
    for step in range(2):
        messages = {(i, j): update(message, i, j, step) for (i, j), message in messages.items()}
    links = collate([state], torch.device("cpu"), "belief_propagation").links
    expected = torch.stack([update(own, i, None, 2) for i, own in enumerate(mu)])
    torch.testing.assert_close(BeliefPropagation()(mu, links, weights, biases), expected, rtol=1e-3, atol=1e-3)


def test_a_pass_picks_its_share_and_besides_whatever_is_sure():
    state = PROBLEMS["vertex_cover"].environment(Graph.of(200, np.arange(200).reshape(-1, 2))).observe()
    advantages = -np.linspace(1, 2, 400)
    advantages[40:400:20] = -1e-4
    assert len(pick(state, advantages, PickRule(0.02))) == 4
    assert sorted(pick(state, advantages, PickRule(0.02, sure=1e-3))) == [*range(40, 400, 20)]


def test_the_uncorrected_tour_rule_is_a_strong_baseline():
    tsp, rng = PROBLEMS["tsp"], np.random.default_rng(0)
    options = Options(600, work_limit=20_000, prove=False)
    runs = [compare(tsp, tsp.classic(rng, 75), ["alpha_greedy", "greedy_search"], options).results for _ in range(20)]
    assert np.mean([rule.objective / search.objective for rule, search in runs]) < 1.025


def test_a_tour_is_built_from_the_outside_in():
    cities, policy = PROBLEMS["tsp"].classic(np.random.default_rng(0), 400), Policy(shipped("tsp"))
    decisions = passes([PROBLEMS["tsp"].environment(cities)], policy.scorer, policy.pick_rule)
    late = next(decision.observation for (decision,) in decisions if decision.environment.paths < 30)
    assert np.median(np.hypot(*(cities.table[late.moves.ravel()] - 0.5).T)) < 0.25


@pytest.mark.parametrize(
    ("name", "margin"), [("vertex_cover", 0.005), ("max_cut", 0.02), ("tsp", 0.08), ("set_cover", 0.06)]
)
def test_the_shipped_policy_beats_greedy_on_larger_unseen_instances(name, margin):
    problem = PROBLEMS[name]
    instances = unseen(problem, 300, each=2)
    learned = objectives(problem, instances, building(name))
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
    build, instances = building(problem.name), unseen(problem, 40)
    alone = objectives(problem, instances, lambda environments: [build([environment]) for environment in environments])
    assert objectives(problem, instances, build).tolist() == alone.tolist()


@every_problem
def test_the_unit_does_not_matter(problem):
    instance = unseen(problem, 80)[0]
    field = {"vertex_cover": "node_weights", "max_cut": "weights", "tsp": "table", "set_cover": "costs"}[problem.name]
    scaled = [replace(instance, **{field: getattr(instance, field) * 2.0**power}) for power in (0, -200, 200)]
    plain, small, large = objectives(problem, scaled, building(problem.name))
    assert plain == small * 2.0**200 == large / 2.0**200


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
    assert not construct_each([Run(environment, handover=0.0)], policy.scorer, policy.pick_rule)[0].by_policy
    assert np.isfinite(problem.objective(instance, environment.solution()))


def test_points_in_convex_position_are_toured_in_order():
    angles = np.sort(np.random.default_rng(0).uniform(0, 2 * np.pi, 40))
    environment = PROBLEMS["tsp"].environment(Cities("euclidean", np.column_stack([np.cos(angles), np.sin(angles)])))
    building("tsp")([environment])
    assert environment.solution().tolist() in ([*range(40)], [0, *range(39, 0, -1)])


def test_cuda_without_a_gpu_is_an_error_and_auto_falls_back(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert resolve_device("auto") == "cpu"
    with pytest.raises(DeviceError, match="no CUDA GPU"):
        resolve_device("cuda")
