"""Balanced graph partitioning."""

from greedyq.problems.formats import Formats

FORMATS = Formats(
    takes_node_weights=True,
    options="partition.schema:PartitionOptions",
    answer_kind="answers:Groups",
    details="common.group_schema:GroupDetails",
)
