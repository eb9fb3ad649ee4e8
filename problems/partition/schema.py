"""The options of partition."""

from greedyq.problems.common.group_schema import GroupOptions, groups_option, max_size_option
from greedyq.problems.schema import Control, option


class PartitionOptions(GroupOptions):
    groups: int = groups_option(required=True)
    imbalance: float | None = option(
        "No group outweighs (1 + imbalance) x ceil(the nodes' weight / groups). Default: 0.03.",
        Control("Imbalance", "0.03"),
        ge=0,
        le=1e9,
    )
    max_size: float | None = max_size_option()
