"""The rule by which a search updates one node of a `SpinSystem`. Both backends run the same rule.

Each node has a soft spin `x`, between -1 and 1, or between 0 and 1 in a binary system. Its local field `u` is its bias
plus the weighted sum of its neighbours' spins, times the node's gain, and is clipped to [-2, 2]. The learned rule also
keeps a running mean `m` of the spin, and a running mean `s` of the product of successive spins, which is high while the
node does not change. With the noise `z`:

    x' = clip(field u + x (self + stability s + spin_noise z) + memory m + noise z + offset)
    m += memory_rate clip(x' - m)
    s += stability_rate clip(x x' - s)

The noise is uniform on [-1, 1]. In a binary system it is exponential instead, with the mean 1/8, so that the rule can
take rare steps uphill as annealing does.

Annealing, which `greedy_search` uses instead, keeps each spin at one of its two ends. It makes a Metropolis update
with the field `u + offset` at a temperature.

In a `PottsSystem` a node has a spin for each state, and they sum to 1. With exponential noise, each state scores

    field u + x (self + stability s) + z (noise + spin_noise s)

Its new spin is in proportion to max(its score - the top score + 1, 0), and `s` follows the sum of x x' over the states.
Annealing adds `offset` to the field of the node's state, and noise to the others'.

Each coefficient is a linear function of the `FEATURES`, so it changes during a run, and differs between graphs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from greedyq.problems.common.spins import SpinSystem
from greedyq.problems.kernels.arrays import Features, Reals

LEARNED = "field", "self", "stability", "spin_noise", "memory", "noise", "offset", "memory_rate", "stability_rate"
ANNEALING = "temperature", "offset"
# `time` runs from -1 to 1 during a run. The others are centred on a typical run: see `UpdateRule.schedule`.
FEATURES = (
    *("constant", "time", "time squared", "sweeps", "degree", "degree x time", "weight spread"),
    *("long run", "long run x time"),
)
FEATURE_VERSION = 2  # of the rule's formula and its features
LONG_RUN_FEATURES = 2  # the last ones. They are 0 in a short run, and version 1 did not have them.
# A node's gain is a power of its scale times a power of its degree, and its bias grows with its degree.
NODE_WEIGHTS = "gain by scale", "gain by degree", "bias by degree"
MAX_FIELD = 2.0
MEAN_EXPONENTIAL_NOISE = 1 / 8

# The largest magnitude of each coefficient that 16-bit fixed point can hold: see `backends/compiled/replicas.py`.
LEARNED_LIMITS = np.array([8, 16, 16, 16, 16, 16, 16, 1, 1.0])
ANNEALING_LIMITS = np.array([2, 2.0])

_KNOTS = 17  # a schedule is piecewise linear between this many points in time
_SWEEPS = 10, 300, 5000  # the shortest, a typical and the longest run that the feature `sweeps` tells apart
_LONG_RUN_SWEEPS = 1000, 40_000  # between these lengths, the feature `long run` grows from 0 to about 1
_LOG_DEGREES = 0.8, 2.2, 5.0  # likewise for the mean logarithm of the degrees
_GAINS = 0.05, 3.0  # the lowest and the highest gain of a node


@dataclass(frozen=True, eq=False)
class UpdateRule:
    coefficients: Features  # [coefficients, features], with a row for each name in `LEARNED` or in `ANNEALING`
    node_weights: Features  # one for each name in `NODE_WEIGHTS`
    dense: "UpdateRule | None" = None  # a rule that is trained to update all the nodes of a dense cut at once
    version: int = FEATURE_VERSION  # of the file that it came from

    @classmethod
    def soft(cls, coefficients: Mapping[str, Sequence[float]], node_weights: Sequence[float]) -> "UpdateRule":
        """A rule of the learned form, from each coefficient's weights on the first few features. The rest are 0."""
        return cls(_table(LEARNED, coefficients), np.array(node_weights, np.float32))

    @classmethod
    def annealing(cls, coefficients: Mapping[str, Sequence[float]], node_weights: Sequence[float]) -> "UpdateRule":
        """As `soft`, for annealing."""
        return cls(_table(ANNEALING, coefficients), np.array(node_weights, np.float32))

    @property
    def learned(self) -> bool:
        return len(self.coefficients) == len(LEARNED)

    @property
    def limits(self) -> Reals:
        return LEARNED_LIMITS if self.learned else ANNEALING_LIMITS

    def schedule(self, system: SpinSystem, sweeps: float) -> Reals:
        """Return the coefficients [knots, coefficients] at evenly spaced times of a run of this many sweeps."""
        time = np.linspace(-1, 1, _KNOTS)
        length = np.log(min(max(sweeps, _SWEEPS[0]), _SWEEPS[2]) / _SWEEPS[1]) / 1.5
        degree = min(max(system.mean_log_degree, _LOG_DEGREES[0]), _LOG_DEGREES[2]) - _LOG_DEGREES[1]
        long_run = np.log(min(max(sweeps, _LONG_RUN_SWEEPS[0]), _LONG_RUN_SWEEPS[1]) / _LONG_RUN_SWEEPS[0]) / 3
        columns = 1, time, 1.5 * time**2 - 0.5, length, degree, degree * time, 2 * system.weight_spread
        features = np.column_stack(np.broadcast_arrays(*columns, long_run, long_run * time))
        return np.clip(features @ self.coefficients.T, -self.limits, self.limits)

    def node_terms(self, system: SpinSystem) -> tuple[Features, Features]:
        """Return the factor on each node's couplings, and its bias: u = bias + factor * sum(couplings * x)."""
        by_scale, by_degree, bias_by_degree = self.node_weights
        log_scales, degrees = np.log(system.scales), system.log_degrees - np.float32(system.mean_log_degree)
        exponents = by_scale * (log_scales - np.float32(system.typical(log_scales))) + by_degree * degrees
        factors = np.exp(np.clip(exponents, *np.log(_GAINS, dtype=np.float32))) / system.scales
        return factors, factors * system.biases * (1 + bias_by_degree * degrees)


def _table(names: tuple[str, ...], rows: Mapping[str, Sequence[float]]) -> Features:
    table = np.zeros((len(names), len(FEATURES)), np.float32)
    for name, weights in rows.items():
        table[names.index(name), : len(weights)] = weights
    return table
