"""Maximum k-cut."""

from greedyq.problems.formats import Formats

FORMATS = Formats(
    takes_node_weights=True,
    options="max_k_cut.schema:CutOptions",
    answer_kind="answers:Groups",
    details="common.group_schema:GroupDetails",
)
