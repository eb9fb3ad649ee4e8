"""Maximum cut."""

from greedyq.problems.formats import Formats

FORMATS = Formats()
