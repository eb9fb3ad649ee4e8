"""The travelling salesman problem."""

from greedyq.problems.formats import Formats

FORMATS = Formats(
    takes_places=True,
    takes_direction=True,
    options="tsp.schema:TourOptions",
    answer_kind="answers:Tour",
    details="tsp.schema:TourDetails",
    writers=((".tour", "tsp.schema:tour_file"),),
)
