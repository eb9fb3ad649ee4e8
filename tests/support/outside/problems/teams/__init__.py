"""A problem from outside the project: split a graph into teams, with few edges inside them."""

from greedyq.problems.formats import Formats

FORMATS = Formats(options="teams.schema:TeamOptions", answer_kind="answers:Groups", details="teams.schema:TeamDetails")
