"""What the policy sees of the uncovered elements, and of their most promising sets."""

import numpy as np

from greedyq._compat import forward_old_names
from greedyq.problems.environment import Observation, ObservationSpec
from greedyq.problems.graph import Adjacency, induce
from greedyq.problems.kernels.arrays import Features, Indices, Reals, indices
from greedyq.problems.kernels.jit import kernel
from greedyq.problems.set_cover.relaxation import core, fair_prices, reduced_costs, relax

_NODE_FEATURES, _CHANNELS = 16, 3
OBSERVATION_SPECS = (ObservationSpec(1, _NODE_FEATURES, _CHANNELS, 1),)

_STEPS = 60  # of the relaxation, in a round
_SEEN = 8  # sets for each element
_FEWEST_ACTIONS, _ACTIONS_PER_SET_NEEDED = 10, 1.5


def observe(nodes: Indices, rest: Adjacency, cost: Reals, values: Reals, rounds: int) -> Observation:
    """`rest` is the graph among `nodes`, whose first `len(cost)` are sets. `values` is updated as by `relax`."""
    fair, sets = fair_prices(rest, cost), len(cost)
    for _ in range(rounds):
        relax(rest, cost, fair, values, _STEPS)
    error_logit = (
        1.0 - 4.0 * values[:sets] + 3.0 * np.tanh(reduced_costs(rest, cost, values) / cost) - fair[:sets] / cost
    )
    rows, seen = induce(rest, core(rest, error_logit, _SEEN))
    shown = rows[rows < sets]
    features, couplings = _describe(seen, cost[shown], fair[rows], values[rows], np.diff(rest.offsets)[rows])
    count = max(_FEWEST_ACTIONS, round(_ACTIONS_PER_SET_NEEDED * values[:sets].sum()))
    actions = indices(np.sort(np.argsort(error_logit[shown], kind="stable")[:count]))
    offered = shown[actions]
    return Observation(
        features,
        np.where(rows < sets, 0.0, fair[rows]).astype(np.float32),
        seen.offsets,
        seen.neighbors,
        couplings,
        np.column_stack([actions, actions]),
        np.ones((len(actions), 1), np.float32),
        cost[offered].astype(np.float32),
        error_logit[offered].astype(np.float32),
        np.zeros(len(actions), np.float32),
        np.column_stack([nodes[offered], np.diff(rest.offsets)[offered]]),
        base_value=-float(values[sets:].sum()),
    )


@kernel
def _describe(seen: Adjacency, cost: Reals, fair: Reals, values: Reals, degree: Indices) -> tuple[Features, Features]:
    """Features 0 to 8 are a set's, and the rest an element's. O(arcs).

    The channels are even, by the neighbour's value, and by its want of alternatives or its thrift.
    """
    offsets, neighbors, sets = seen.offsets, seen.neighbors, len(cost)
    features = np.zeros((len(values), _NODE_FEATURES), np.float32)
    couplings = np.empty((len(neighbors), _CHANNELS), np.float32)
    typical = (cost * values[:sets]).sum() / (values[:sets].sum() + 1e-9) + 1e-12
    for node in range(len(values)):
        total = largest = wants = greatest_want = 0.0
        for arc in range(offsets[node], offsets[node + 1]):
            other = neighbors[arc]
            want = 1.0 / degree[other] if node < sets else (fair[other] / cost[other]) ** 4
            total, largest = total + values[other], max(largest, values[other])
            wants, greatest_want = wants + want, max(greatest_want, want)
            couplings[arc, 0], couplings[arc, 2] = 1.0 / (offsets[node + 1] - offsets[node]), want
        for arc in range(offsets[node], offsets[node + 1]):
            couplings[arc, 1] = 2.0 * values[neighbors[arc]] / (total + (cost[node] if node < sets else 1.0))
            couplings[arc, 2] /= wants + 1e-9
        if node < sets:
            features[node, 0] = 1.0
            features[node, 1] = 3.0 * values[node] - 1.0
            features[node, 2] = 2.0 * np.tanh(4.0 * (1.0 - total / cost[node]))
            features[node, 3] = 4.0 * fair[node] / cost[node] - 3.0
            features[node, 4] = min(np.log(degree[node]), 5.0) / 2.0 - 1.0
            features[node, 5] = 4.0 * cost[node] / (cost[node] + typical) - 2.0
            features[node, 6] = 2.0 * greatest_want
            features[node, 7] = 2.0 * largest / (largest + cost[node])
            features[node, 8] = 3.0 * wants / (1.0 + wants) - 1.0
        else:
            features[node, 9] = 1.0
            features[node, 10] = 4.0 * values[node] / (values[node] + fair[node]) - 2.0
            features[node, 11] = 2.0 * np.tanh(total - 1.0)
            features[node, 12] = 3.0 * largest - 1.0
            features[node, 13] = 3.0 / degree[node]
            features[node, 14] = 2.0 * values[node] / (values[node] + typical)
            features[node, 15] = np.log1p(wants)
    return features, couplings


forward_old_names(__name__)
