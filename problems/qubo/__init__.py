"""Quadratic unconstrained binary optimization."""

from greedyq.problems.formats import Formats

FORMATS = Formats(takes_node_weights=True, takes_terms=True, options="common.schema:QuadraticOptions")
