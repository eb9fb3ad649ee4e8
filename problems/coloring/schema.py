"""The options of colouring."""

from greedyq.problems.common.group_schema import GroupOptions, max_size_option


class ColoringOptions(GroupOptions):
    max_size: float | None = max_size_option()
