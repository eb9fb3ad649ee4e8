"""The options of communities."""

from greedyq.problems.common.group_schema import GroupOptions, groups_option
from greedyq.problems.schema import Control, option


class CommunityOptions(GroupOptions):
    resolution: float | None = option(
        "Above 1 favours smaller communities, and below 1 larger ones. Default: 1.",
        Control("Resolution", "1"),
        ge=0,
        le=1e9,
    )
    groups: int | None = groups_option(required=False)
