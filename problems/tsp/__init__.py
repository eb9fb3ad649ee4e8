"""The travelling salesman problem."""

from greedyq.problems.formats import Formats

FORMATS = Formats(takes_places=True, takes_direction=True, solution_suffixes=(".tour",))
