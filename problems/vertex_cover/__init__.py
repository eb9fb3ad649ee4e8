"""Minimum vertex cover."""

from typing import Any

from greedyq.problems.formats import Formats, numbered_lines

FORMATS = Formats(
    takes_edge_weights=False,
    takes_node_weights=True,
    options="common.schema:FixedOptions",
    writers=((".vc", "vertex_cover:pace_file"), (".sol", "vertex_cover:pace_file")),
)


def pace_file(job: Any) -> str:
    return f"s vc {job.instance.nodes} {len(job.solution)}\n{numbered_lines(job, '.vc or .sol')}"
