"""Weighted set cover. Start with `problem.py`.

The client imports this file to read `FORMATS`, so it must not import numba.
"""

from greedyq.problems.formats import Formats

FORMATS = Formats(
    takes_node_weights=True, takes_sets=True, options="common.schema:FixedOptions", details="common.schema:CoverDetails"
)
