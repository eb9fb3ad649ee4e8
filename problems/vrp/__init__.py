"""Vehicle routing."""

from greedyq.problems.formats import Formats

FORMATS = Formats(
    takes_places=True,
    takes_direction=True,
    takes_orders=True,
    options="vrp.schema:FleetOptions",
    answer_kind="vrp.listing:FleetRoutes",
    details="vrp.schema:FleetDetails",
    writers=((".sol", "vrp.files:cvrplib_solution"), (".geojson", "vrp.files:geojson")),
)
