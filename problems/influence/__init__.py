"""Influence maximization under the independent cascade model."""

from greedyq.problems.formats import Formats

FORMATS = Formats(
    takes_node_weights=True,
    takes_direction=True,
    takes_probabilities=True,
    options="common.schema:BudgetOptions",
    details="common.schema:SpreadDetails",
)
