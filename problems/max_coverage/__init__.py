"""Budgeted maximum coverage."""

from greedyq.problems.formats import Formats

FORMATS = Formats(
    takes_node_weights=True,
    takes_sets=True,
    takes_values=True,
    or_graph=True,
    options="common.schema:BudgetOptions",
    details="common.schema:CoverageDetails",
)
