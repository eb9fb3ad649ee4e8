"""The update rule with several states."""

import numpy as np
import pytest

from greedyq.models.backends.compiled.potts import PottsReplicas
from greedyq.models.rule_checkpoint import shipped_rule
from greedyq.models.training.search.fitness import Trial
from greedyq.problems.common.spins import potts_system
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.rng import seeded_state
from greedyq.solvers.max_k_cut.search import KCutSearch

RULES = {"learned": lambda: shipped_rule("max_k_cut").rule, "annealing": lambda: KCutSearch.annealing}


def random_graph(size, density, hidden_states=None):
    """With `hidden_states`, no edge joins two nodes whose numbers are equal modulo that."""
    pairs = np.column_stack(np.triu_indices(size, 1))
    pairs = pairs[np.random.default_rng(0).random(len(pairs)) < density]
    return Graph.of(size, pairs[np.diff(pairs)[:, 0] % (hidden_states or size) > 0])


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("states", [2, 3, 4, 7])
def test_a_hidden_colouring_is_found_with_its_pins_and_each_value_is_the_cut(rule, states):
    graph = random_graph(140, 0.5, states)
    replicas = PottsReplicas(potts_system(graph.adjacency, graph.weights, states, pinned=2), RULES[rule]())
    replicas.begin(300)
    replicas.sweep(0.0, 1.0, 300, seeded_state(0))
    labels, values = replicas.solutions()
    assert values.tolist() == [np.count_nonzero(np.diff(one[graph.edges])) for one in labels]
    assert (labels[:, :2] == [0, 1]).all()
    assert values.max() == graph.edge_count


def test_the_shipped_rule_beats_annealing_with_twice_the_sweeps():
    graph = random_graph(1000, 0.02)
    system = potts_system(graph.adjacency, graph.weights, 3)
    assert Trial(system, 200, 0).value(RULES["learned"]()) > Trial(system, 400, 0).value(RULES["annealing"]())
