"""Reads a user's routes, which name no vehicles. The client imports this module, so the rest is imported on use."""

from typing import Any

import numpy as np

from greedyq.problems.answers import NodesOf, Routes, labels_in
from greedyq.problems.errors import quoted
from greedyq.problems.kernels.arrays import Indices
from greedyq.problems.source import Label, Source


class FleetRoutes(Routes):
    def read(self, instance: Any, listing: list[Any], nodes_of: NodesOf) -> Indices:
        from greedyq.problems.vrp.assignment import with_vehicles

        return with_vehicles(instance, [route[1:] for route in self.split(super().read(instance, listing, nodes_of))])

    def read_start(self, instance: Any, listing: list[Any], nodes_of: NodesOf, source: Source) -> Indices:
        """Pass over depots and stops that no longer exist, and leave out the stops that break a limit."""
        from greedyq.problems.common.building import find_nodes
        from greedyq.problems.vrp.assignment import repaired

        labels = list(labels_in(listing))
        gone = {label: None for label, node in zip(labels, find_nodes(source, labels), strict=True) if node < 0}
        if gone and not gone.keys() >= set(labels) and all(isinstance(route, list) for route in listing):
            listing = [[label for label in route if label not in gone] for route in listing]
            source.warnings.append(
                f"Stops of initial_solution that the input lacks ({len(gone):,}, such as {quoted(next(iter(gone)))}) "
                "were passed over."
            )
        routes = [route[1:] for route in self.split(super().read(instance, listing, nodes_of))]
        routes = [stops for route in routes if len(stops := route[~np.isin(route, instance.depots)])]
        solution = repaired(instance, routes)
        if dropped := sum(map(len, routes)) - int((solution >= 0).sum()):
            source.warnings.append(f"Stops of initial_solution that break a limit ({dropped:,}) are planned afresh.")
        return solution

    def left_out(self, details: dict[str, Any]) -> list[Label]:
        return [left["stop"] for left in details.get("unserved") or ()]
