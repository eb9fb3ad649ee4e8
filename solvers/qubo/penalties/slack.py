"""Finds inequalities that were written as `P (a @ x + slack - C) ** 2`, with the slack as a weighted sum of bits.

A bit occurs in nothing else. So its couplings are a whole multiple of those of the bit of weight 1, the *unit*, and
the unit's couplings are 2P times the coefficients.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from greedyq.problems.kernels.arrays import Flags, Indices, Reals, indices, reals
from greedyq.problems.kernels.jit import kernel
from greedyq.solvers.qubo.penalties.terms import Penalties, Terms

_MAX_UNITS = 5000  # each takes some tens of microseconds to examine
_MAX_PRODUCTS_PER_COUPLING = 100  # bounds the time that it takes to subtract the penalties
_RATIO_ROUNDING = 1e-11
_LINEAR_ROUNDING = 1e-13  # relative to the sum of the magnitudes of a variable's terms


class Slack(NamedTuple):
    """Bits whose weighted sum can be any whole number from 0 to the sum of the weights."""

    bits: Indices  # the heaviest first
    weights: Reals

    def write(self, value: float, state: Flags) -> None:
        """Set the bits in `state` to the sum that is nearest to `value`."""
        for bit, weight in zip(self.bits.tolist(), self.weights.tolist(), strict=True):
            state[bit] = value > weight - 0.5
            if state[bit]:
                value -= weight


def inequalities(terms: Terms) -> tuple[Penalties, list[Slack]]:
    """The penalties that have a slack of several bits, and the slack of each. No bit is in two of them."""
    linear, couplings = terms
    offsets = indices(couplings.indptr)
    neighbors = couplings.indices.astype(np.int32, copy=False)
    probe = np.random.default_rng(0).uniform(1, 2, len(linear))
    ratios, totals = _ratios(offsets, neighbors, couplings.data, linear, probe)
    is_bit = np.zeros(len(linear), np.bool_)
    in_penalty = is_bit.copy()
    products_left = _MAX_PRODUCTS_PER_COUPLING * couplings.nnz
    units, weights, slacks = [], [], []
    candidates = np.flatnonzero(totals)
    for unit in candidates[np.argsort(-totals[candidates], kind="stable")][:_MAX_UNITS].tolist():
        arcs = slice(offsets[unit], offsets[unit + 1])
        members = neighbors[arcs]
        if in_penalty[unit] or is_bit[members].any() or len(members) ** 2 > products_left:
            continue
        chosen = _without_gaps(ratios[arcs])
        # With bits of weight 1 alone, the penalty is on a count, which swaps keep.
        if not len(chosen) or ratios[arcs][chosen[0]] == 1:
            continue
        slack = Slack(indices([*members[chosen], unit]), reals([*ratios[arcs][chosen], 1]))
        is_bit[slack.bits] = True
        in_penalty[members] = True
        products_left -= len(members) ** 2
        units.append(unit)
        weights.append(couplings.data[arcs][chosen[0]] / (2 * slack.weights[0]))
        slacks.append(slack)
    penalty = reals(weights)
    coefficients = couplings[indices(units)]
    coefficients.data /= 2 * penalty.repeat(np.diff(coefficients.indptr))
    own = csr_array((np.ones(len(units)), indices(units), indices(np.arange(len(units) + 1))), coefficients.shape)
    return Penalties(coefficients + own, (1 - linear[indices(units)] / penalty) / 2, penalty), slacks


def _without_gaps(ratios: Reals) -> Indices:
    """The places of the ratios that, with a unit, can add up to every number below their sum. The largest is first."""
    places = np.flatnonzero(ratios)
    places = places[np.argsort(ratios[places], kind="stable")]
    reachable = 1 + np.cumsum(ratios[places]) - ratios[places]
    return indices(places[np.logical_and.accumulate(ratios[places] <= reachable + 1)][::-1])


@kernel
def _ratios(offsets: Indices, neighbors: Indices, couplings: Reals, linear: Reals, probe: Reals) -> tuple[Reals, Reals]:
    """For each arc, the weight of its head as a slack bit if its tail is the unit, or else 0. Also each tail's sum.

    Two rows are compared by their products with the random vector `probe`. O(arcs).
    """
    size = len(linear)
    probed = np.zeros(size)
    magnitude = np.zeros(size)
    for variable in range(size):
        product = 0.0
        total = abs(linear[variable])
        for arc in range(offsets[variable], offsets[variable + 1]):
            product += couplings[arc] * probe[neighbors[arc]]
            total += abs(couplings[arc])
        probed[variable] = product
        magnitude[variable] = total
    ratios = np.zeros(len(neighbors))
    totals = np.zeros(size)
    for unit in range(size):
        for arc in range(offsets[unit], offsets[unit + 1]):
            bit = neighbors[arc]
            coupling = couplings[arc]
            ratio = (probed[bit] - coupling * probe[unit]) / (probed[unit] - coupling * probe[bit])
            whole = np.rint(ratio)
            if abs(ratio - whole) < _RATIO_ROUNDING * whole and coupling > 0:
                own_cost = linear[bit] - whole * linear[unit] - coupling * (whole - 1) / 2
                if abs(own_cost) <= _LINEAR_ROUNDING * magnitude[bit]:
                    ratios[arc] = whole
                    totals[unit] += whole
    return ratios, totals
