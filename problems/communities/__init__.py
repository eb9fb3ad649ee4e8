"""Communities of the greatest modularity."""

from greedyq.problems.formats import Formats

FORMATS = Formats(
    options="communities.schema:CommunityOptions",
    answer_kind="answers:Groups",
    details="common.group_schema:GroupDetails",
)
