"""Maximum cut."""

from greedyq.problems.formats import Formats

FORMATS = Formats(options="common.schema:FixedOptions", answer_kind="max_cut.answer:Cut")
