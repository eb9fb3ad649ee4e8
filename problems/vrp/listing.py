"""Reads a user's routes, which name no vehicles. The client imports this module, so the rest is imported on use."""

from typing import Any

import numpy as np

from greedyq.problems.answers import NodesOf, Routes
from greedyq.problems.kernels.arrays import Indices


class FleetRoutes(Routes):
    def read(self, instance: Any, listing: list[Any], nodes_of: NodesOf) -> Indices:
        from greedyq.problems.vrp.assignment import with_vehicles

        return with_vehicles(instance, [route[1:] for route in self.split(super().read(instance, listing, nodes_of))])

    def read_start(self, instance: Any, listing: list[Any], nodes_of: NodesOf, warnings: list[str]) -> Indices:
        """Pass over any depot in a route, and leave out the stops that break a limit."""
        from greedyq.problems.vrp.assignment import repaired

        routes = [route[1:] for route in self.split(super().read(instance, listing, nodes_of))]
        routes = [stops for route in routes if len(stops := route[~np.isin(route, instance.depots)])]
        solution = repaired(instance, routes)
        if dropped := sum(map(len, routes)) - int((solution >= 0).sum()):
            warnings.append(f"Stops of initial_solution that break a limit ({dropped:,}) are planned afresh.")
        return solution
