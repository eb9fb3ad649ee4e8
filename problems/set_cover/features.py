"""The observation for set cover: a bipartite graph of the uncovered elements and their most promising sets."""

import numpy as np

from greedyq.problems.environment import Observation, ObservationSpec
from greedyq.problems.graph import Adjacency, induce
from greedyq.problems.kernels.arrays import Features, Indices, Reals, indices
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.set_cover.relaxation import core, fair_prices, reduced_costs, relax

_NODE_FEATURES, _CHANNELS = 16, 3
OBSERVATION_SPECS = (ObservationSpec(1, _NODE_FEATURES, _CHANNELS, 1),)

_STEPS_PER_ROUND = 60  # iterations of the relaxation
_SETS_PER_ELEMENT = 8  # the observation keeps each element's 8 sets of least error logit
_MIN_ACTIONS = 10
_ACTIONS_PER_SET_NEEDED = 1.5  # the number of sets still needed is estimated by the sum of their fractional values


def observe(nodes: Indices, residual: Adjacency, cost: Reals, values: Reals, rounds: int) -> Observation:
    """Improve the relaxation by `rounds` calls of `relax`, and build the observation from it.

    `residual` holds the `len(cost)` sets that still cover something, followed by the uncovered elements.
    `nodes` gives their numbers in the instance's graph. `values` holds their relaxation variables, and is updated in
    place. The actions are the sets of least error logit.
    """
    fair, sets = fair_prices(residual, cost), len(cost)
    for _ in range(rounds):
        relax(residual, cost, fair, values, _STEPS_PER_ROUND)
    # The prior: a set is likelier to be a mistake if the relaxation takes little of it, if its reduced cost is high, or
    # if its elements are cheap to cover with other sets.
    error_logit = (
        1.0 - 4.0 * values[:sets] + 3.0 * np.tanh(reduced_costs(residual, cost, values) / cost) - fair[:sets] / cost
    )
    rows, observed = induce(residual, core(residual, error_logit, _SETS_PER_ELEMENT))
    observed_sets = rows[rows < sets]
    features, couplings = _features(
        observed, cost[observed_sets], fair[rows], values[rows], np.diff(residual.offsets)[rows]
    )
    count = max(_MIN_ACTIONS, round(_ACTIONS_PER_SET_NEEDED * values[:sets].sum()))
    actions = indices(np.sort(np.argsort(error_logit[observed_sets], kind="stable")[:count]))
    offered = observed_sets[actions]
    return Observation(
        node_features=features,
        node_scale=np.where(rows < sets, 0.0, fair[rows]).astype(np.float32),
        offsets=observed.offsets,
        neighbors=observed.neighbors,
        couplings=couplings,
        action_nodes=np.column_stack([actions, actions]),
        action_features=np.ones((len(actions), 1), np.float32),
        action_scale=cost[offered].astype(np.float32),
        action_error_logit=error_logit[offered].astype(np.float32),
        action_penalty=np.zeros(len(actions), np.float32),
        moves=np.column_stack([nodes[offered], np.diff(residual.offsets)[offered]]),
        base_value=-float(values[sets:].sum()),  # the prices add up to an estimate of the remaining cost
    )


@kernel
def _features(
    observed: Adjacency, cost: Reals, fair: Reals, values: Reals, degree: Indices
) -> tuple[Features, Features]:
    """Compute the node features [nodes, 16] and the couplings [arcs, 3]. O(arcs).

    Features 0 to 8 describe a set, and 9 to 15 an element. `degree` is each node's degree in the residual graph.
    Channel 0 weights a node's neighbours equally, channel 1 by their values in the relaxation, and channel 2 by their
    importance. An element is important if few sets cover it, and a set if it is cheap for what it covers.
    """
    offsets, neighbors, sets = observed.offsets, observed.neighbors, len(cost)
    features = np.zeros((len(values), _NODE_FEATURES), np.float32)
    couplings = np.empty((len(neighbors), _CHANNELS), np.float32)
    # The mean cost of a set, weighted by the fraction of it that the relaxation takes.
    typical_cost = (cost * values[:sets]).sum() / (values[:sets].sum() + 1e-9) + 1e-12
    for node in range(len(values)):
        value_sum = max_value = importance_sum = max_importance = 0.0
        for arc in range(offsets[node], offsets[node + 1]):
            other = neighbors[arc]
            importance = 1.0 / degree[other] if node < sets else (fair[other] / cost[other]) ** 4
            value_sum, max_value = value_sum + values[other], max(max_value, values[other])
            importance_sum, max_importance = importance_sum + importance, max(max_importance, importance)
            couplings[arc, 0], couplings[arc, 2] = 1.0 / (offsets[node + 1] - offsets[node]), importance
        for arc in range(offsets[node], offsets[node + 1]):
            couplings[arc, 1] = 2.0 * values[neighbors[arc]] / (value_sum + (cost[node] if node < sets else 1.0))
            couplings[arc, 2] /= importance_sum + 1e-9
        if node < sets:
            features[node, 0] = 1.0  # marks a set
            features[node, 1] = 3.0 * values[node] - 1.0  # the fraction taken
            features[node, 2] = 2.0 * np.tanh(4.0 * (1.0 - value_sum / cost[node]))  # reduced cost
            features[node, 3] = 4.0 * fair[node] / cost[node] - 3.0  # cost-effectiveness
            features[node, 4] = min(np.log(degree[node]), 5.0) / 2.0 - 1.0  # size
            features[node, 5] = 4.0 * cost[node] / (cost[node] + typical_cost) - 2.0  # relative cost
            features[node, 6] = 2.0 * max_importance  # the scarcity of its rarest element
            features[node, 7] = 2.0 * max_value / (max_value + cost[node])  # its highest element price
            features[node, 8] = 3.0 * importance_sum / (1.0 + importance_sum) - 1.0  # its elements' total scarcity
        else:
            features[node, 9] = 1.0  # marks an element
            features[node, 10] = 4.0 * values[node] / (values[node] + fair[node]) - 2.0  # price against initial price
            features[node, 11] = 2.0 * np.tanh(value_sum - 1.0)  # surplus of fractional coverage
            features[node, 12] = 3.0 * max_value - 1.0  # the largest fraction taken of one of its sets
            features[node, 13] = 3.0 / degree[node]  # scarcity
            features[node, 14] = 2.0 * values[node] / (values[node] + typical_cost)  # price against typical cost
            features[node, 15] = np.log1p(importance_sum)  # about how many cost-effective sets cover it
    return features, couplings
