"""The options of max k-cut."""

from greedyq.problems.common.group_schema import GroupOptions, groups_option, max_size_option


class CutOptions(GroupOptions):
    groups: int = groups_option(required=True)
    max_size: float | None = max_size_option()
