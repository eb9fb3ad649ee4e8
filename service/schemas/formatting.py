"""Formats a job as a table, in text or HTML."""

from html import escape
from typing import TYPE_CHECKING

from greedyq.solvers.types import figure

if TYPE_CHECKING:
    from greedyq.service.schemas.responses import Job

_HEADINGS = "solver", "status", "objective", "gap", "seconds", "learned", "note"
_NUMERIC_COLUMNS = range(2, 5)
_MAX_SHOWN_LABELS = 30  # a longer solution is cut short


def printable(text: object) -> str:
    """Escape unprintable characters, so that a user's text cannot send control sequences to a terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))


def as_text(job: "Job") -> str:
    rows = [_HEADINGS, *_rows(job)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = [
        "  ".join(
            cell.rjust(widths[index]) if index in _NUMERIC_COLUMNS else cell.ljust(widths[index])
            for index, cell in enumerate(row)
        )
        for row in rows
    ]
    return "\n".join(printable(line).rstrip() for line in [_title(job), "", *table, "", *_remarks(job)])


def as_html(job: "Job") -> str:
    head = "".join(f"<th>{heading}</th>" for heading in _HEADINGS)
    body = "".join(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>" for row in _rows(job))
    remarks = "".join(f"<p>{escape(line)}</p>" for line in _remarks(job))
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f"<p><b>{escape(_title(job))}</b></p>{table}{remarks}"


def _title(job: "Job") -> str:
    if job.input.format == "table":  # a prediction job
        return f"{job.problem}: {job.instance.nodes:,} rows; {job.status}"
    edges = "" if job.input.costs else f", {job.instance.edges:,} edges"
    return f"{job.problem}: {job.instance.nodes:,} nodes{edges}, read as {job.input.format}; {job.status}"


def _rows(job: "Job") -> list[tuple[str, ...]]:
    return [
        (
            result.solver,
            result.status,
            figure(result.objective),
            "" if result.gap is None else "best" if result.gap == 0 else f"{100 * result.gap:.3f}%",
            f"{result.seconds:.3f}",
            "yes" if result.learned else "no",
            result.reason or ("stopped early" if "stopped" in result.settings and result.gap else ""),
        )
        for result in job.results
    ]


def _remarks(job: "Job") -> list[str]:
    lines = [f"Warning: {warning}" for warning in job.warnings]
    if job.reason:
        lines.append(f"The job failed: {job.reason}.")
    if rows := job.predictions:
        lines += [", ".join(f"{name}: {value}" for name, value in row.items()) for row in rows[:_MAX_SHOWN_LABELS]]
        lines += [f"and {len(rows) - _MAX_SHOWN_LABELS:,} more"] * (len(rows) > _MAX_SHOWN_LABELS)
    if best := job.best:
        proof = "proven optimal" if best.optimal else "no bound" if job.bound is None else f"bound {figure(job.bound)}"
        details = job.details()
        proof = details.accuracy() or proof
        lines += [job.summary or "", f"Best: {figure(best.objective)} by {_finder(job, best.solver)} ({proof})"]
        lines.append(f"Solution: {_listed(best.solution)}")
        lines += [f"{heading}: {_listed(values)}" for heading, values in details.remarks().items()]
    for rank, other in enumerate((job.alternatives or [])[1:], 2):
        lines.append(f"Answer {rank}, at {figure(other.objective)}: {_listed(other.solution)}")
    return lines


def _finder(job: "Job", solver: str) -> str:
    """The solver's name, unless that would credit the policy with an answer in which it made no move."""
    policy_moved = any(result.solver == "learned" and result.learned for result in job.results)
    return "a simple rule" if solver == "learned" and not policy_moved else solver


def _listed(labels: list[object]) -> str:
    shown = [f"[{_listed(entry)}]" if isinstance(entry, list) else str(entry) for entry in labels[:_MAX_SHOWN_LABELS]]
    if len(labels) > len(shown):
        shown.append(f"and {len(labels) - len(shown):,} more")
    return ", ".join(shown)
