"""What every decision process must do, on every family that it trains on and on degenerate instances."""

import numpy as np
import pytest
from instances import score, tiny
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from greedyq.models.decoding import PickRule, construct, passes, prior_scores
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.tsp.cities import Cities
from greedyq.problems.tsp.held_karp import relax

every_problem = pytest.mark.parametrize("problem", PROBLEMS.values(), ids=list(PROBLEMS))


def play(environment, rng):
    """Random moves, several at once so that some conflict. Returns the total reward."""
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
def test_the_hand_made_rule_finishes_from_any_state(problem):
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
def test_rewards_are_a_rising_affine_function_of_quality(problem):
    rng = np.random.default_rng(3)
    for family in dict.fromkeys(problem.families):
        instance = problem.generate(rng, family, 25)
        start = problem.environment(instance)
        clones = [start.clone() for _ in range(8)]
        rewards = [play(environment, rng) for environment in clones]
        objectives = [problem.objective(instance, environment.solution()) for environment in clones]
        assert np.corrcoef(rewards, objectives)[0, 1] == pytest.approx(1 if problem.sense == "max" else -1)


@every_problem
def test_agreeing_moves_retrace_a_solution(problem):
    rng = np.random.default_rng(6)
    for instance in (
        problem.generate(rng, family, 7 if problem.formats.takes_places else 25) for family in problem.families
    ):
        finished, again = problem.environment(instance), problem.environment(instance)
        finished.complete()
        while not again.done:
            moves = again.observe().moves
            again.apply(moves[finished.agrees(moves)][:1])
            assert finished.agrees(moves).any()
        ours, theirs = (problem.objective(instance, environment.solution()) for environment in (again, finished))
        assert ours == theirs or (
            problem.formats.takes_sets and ours < theirs
        )  # in another order a set may be needless


@every_problem
def test_observations_keep_their_contract(problem):
    observation_spec = problem.environment.observation_specs[-1]
    for instance in sample(problem, np.random.default_rng(4)):
        for (decision,) in passes([problem.environment(instance)], prior_scores, PickRule(0.2)):
            state = decision.observation
            nodes, arcs, actions = len(state.node_scale), len(state.neighbors), len(state.moves)
            assert state.node_features.shape == (nodes, observation_spec.node_features)
            assert state.couplings.shape == (arcs, observation_spec.channels)
            assert state.action_features.shape == (actions, observation_spec.action_features)
            assert all(np.isfinite(field).all() for field in state)
            listeners = np.arange(nodes).repeat(np.diff(state.offsets))
            assert set(zip(listeners, state.neighbors, strict=True)) == set(
                zip(state.neighbors, listeners, strict=True)
            )
            assert (np.bincount(listeners, state.couplings[:, 0], nodes) <= 1.0001).all()


@pytest.mark.parametrize(
    "points",
    [
        np.zeros((400, 2)),
        np.column_stack([np.arange(400.0), np.arange(400.0)]),
        np.random.default_rng(0).integers(3, size=(400, 2)).astype(float),
        np.column_stack([np.random.default_rng(0).random((400, 2)), np.zeros(400)]),
        np.concatenate([np.random.default_rng(0).random((399, 2)), [[1e9, 1e9]]]),
    ],
    ids=["one place", "a line", "nine places", "flat in 3D", "a far outlier"],
)
def test_degenerate_points_survive_the_triangulation(points):
    cities, tsp = Cities("euclidean", points), PROBLEMS["tsp"]
    ruled, matched = tsp.environment(cities), tsp.environment(cities)
    construct([ruled], prior_scores, PickRule(0.1))
    matched.complete()
    assert tsp.objective(cities, ruled.solution()) <= 1.3 * tsp.objective(cities, matched.solution())


def test_the_one_tree_and_alpha_agree_with_scipy():
    rng, size = np.random.default_rng(5), 12
    edges = indices(np.column_stack(np.triu_indices(size, 1)))
    costs = rng.random(len(edges)) + 1

    def one_tree(costs):
        inner = edges[:, 0] > 0
        tree = minimum_spanning_tree(csr_array((costs[inner], tuple(edges[inner].T)), (size, size)))
        return tree.sum() + np.sort(costs[~inner])[:2].sum()

    relaxed = relax(edges, costs, np.ones(size), np.zeros(size), 1, 0.1, 0.1, 0.0)
    assert relaxed.value == pytest.approx(one_tree(costs))
    for edge in range(len(edges)):
        forced = np.where(np.arange(len(edges)) == edge, 0.5, costs)
        assert relaxed.alpha[edge] == pytest.approx(one_tree(forced) - 0.5 + costs[edge] - relaxed.value, abs=1e-9)


@pytest.mark.parametrize("problem", ["vertex_cover", "max_cut"])
@pytest.mark.parametrize("shape", ["path", "star", "matching"])
def test_awkward_graphs_take_few_passes(problem, shape):
    nodes = np.arange(1, 30_000)
    tails = {"path": nodes - 1, "star": 0 * nodes, "matching": nodes - 1}[shape]
    edges = np.column_stack([tails, nodes])[:: 2 if shape == "matching" else 1]
    environment = PROBLEMS[problem].environment(Graph.of(30_000, edges))
    assert sum(1 for _ in passes([environment], prior_scores, PickRule(0.06))) < 400
