"""Maximum weight independent set."""

from greedyq.problems.formats import Formats

FORMATS = Formats(takes_edge_weights=False, takes_node_weights=True, options="common.schema:FixedOptions")
