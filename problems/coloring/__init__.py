"""Graph colouring."""

from greedyq.problems.formats import Formats

_WHO = "student", "pupil", "candidate", "attendee", "participant", "person"
_WHAT = "exam", "course", "subject", "module", "paper", "session", "talk", "meeting"

FORMATS = Formats(
    takes_edge_weights=False,
    takes_node_weights=True,
    takes_sets=True,
    or_graph=True,
    set_verb="has",
    role_words=(
        ("set", (*_WHO, *(f"{word}s" for word in _WHO))),
        ("element", (*_WHAT, *(f"{word}s" for word in _WHAT))),
    ),
    options="coloring.schema:ColoringOptions",
    answer_kind="answers:Groups",
    details="common.group_schema:GroupDetails",
)
