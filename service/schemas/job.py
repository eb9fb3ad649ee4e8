"""A job as the API and the Python interface return it, and how it prints as a table, in text or HTML."""

from html import escape
from typing import Any

from pydantic import Field

from greedyq.problems.formats import Formats, formats_by_problem
from greedyq.problems.schema import Details, Number
from greedyq.service.schemas.responses import (
    Activity,
    Alternative,
    Best,
    Drawing,
    Explanation,
    JobHead,
    Listing,
    Progress,
    Reading,
    SolverResult,
    omitted_when_null,
)
from greedyq.service.schemas.terminal import printable
from greedyq.solvers.types import figure

_HEADINGS = "solver", "status", "objective", "gap", "seconds", "learned", "note"
_NUMERIC_COLUMNS = range(2, 5)
_MAX_SHOWN_LABELS = 30  # a longer solution is cut short


class Job(Reading, JobHead):
    """One instance solved by several solvers: the best answer, a proven bound, and each solver's result."""

    reason: str | None = omitted_when_null("Why the job failed.")
    summary: str | None = Field(description="The best answer and what found it, then how the others did.")
    best: Best | None = Field(
        description="The best answer of any solver. Null until a solver has ended with an answer."
    )
    bound: Number | None = Field(
        description="The best proven bound on the optimum: a lower bound when minimizing, and an upper bound when "
        "maximizing. Null if there is none."
    )
    bound_by: str | None = Field(None, description="The method or solver that proved `bound`.")
    results: list[SolverResult] = Field(description="A result for each solver that has ended, in the requested order.")
    alternatives: list[Alternative] | None = omitted_when_null(
        "Distinct answers, best first. The first is `best`. Present only with `keep`, once the job has ended."
    )
    progress: Progress | None = omitted_when_null(
        "The best answer so far of a running solver. Present only while there is one."
    )
    activity: Activity | None = omitted_when_null("The current step and the times. Present only until the job ends.")
    drawing: Drawing | None = omitted_when_null("Positions for drawing the instance. Present only with `draw`.")
    explanation: Explanation | None = omitted_when_null("The construction step by step. Present only with `explain`.")
    predictions: list[dict[str, Any]] | None = omitted_when_null(
        "The rows of the answer. Present only once a job from `/v1/predict` is done. Such a job's `problem` is its "
        "model's task, `instance.nodes` counts its questions, and it has no `best`, `bound` or `summary`."
    )

    @property
    def solution(self) -> Listing | None:
        """The best solution as a list of labels, or None if no solver has an answer."""
        return self.best.solution if self.best else None

    @property
    def objective(self) -> Number | None:
        """The best solution's objective, or None if no solver has an answer."""
        return self.best.objective if self.best else None

    @property
    def optimal(self) -> bool:
        """Whether the best solution is proven optimal."""
        return bool(self.best and self.best.optimal)

    def details(self) -> Details:
        """The best answer's details, as its problem declares them."""
        model = formats_by_problem().get(self.problem, Formats()).load("details")
        return model.model_construct(**{name: getattr(self.best, name, None) for name in model.model_fields})

    def __str__(self) -> str:
        """Format the job as a table with a row for each solver, followed by the best solution."""
        return _as_text(self)

    def _repr_html_(self) -> str:
        return _as_html(self)


def _as_text(job: Job) -> str:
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


def _as_html(job: Job) -> str:
    head = "".join(f"<th>{heading}</th>" for heading in _HEADINGS)
    body = "".join(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>" for row in _rows(job))
    remarks = "".join(f"<p>{escape(line)}</p>" for line in _remarks(job))
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f"<p><b>{escape(_title(job))}</b></p>{table}{remarks}"


def _title(job: Job) -> str:
    if job.input.format == "table":  # a prediction job
        return f"{job.problem}: {job.instance.nodes:,} rows; {job.status}"
    edges = "" if job.input.costs else f", {job.instance.edges:,} edges"
    return f"{job.problem}: {job.instance.nodes:,} nodes{edges}, read as {job.input.format}; {job.status}"


def _rows(job: Job) -> list[tuple[str, ...]]:
    return [
        (
            result.solver,
            result.status,
            figure(result.objective),
            "" if result.gap is None else "best" if result.gap == 0 else f"{100 * result.gap:.3f}%",
            f"{result.seconds:.3f}",
            "yes" if result.learned else "no",
            _note(result),
        )
        for result in job.results
    ]


def _note(result: SolverResult) -> str:
    if result.reason:
        return result.reason
    if result.shortfall:
        return f"leaves out {result.shortfall:,}"
    return "stopped early" if "stopped" in result.settings and result.gap else ""


def _remarks(job: Job) -> list[str]:
    lines = [f"Read as: {job.input.example}."] if job.input.example else []
    lines += [f"Warning: {warning}" for warning in job.warnings]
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


def _finder(job: Job, solver: str) -> str:
    """The solver's name, unless that would credit the policy with an answer in which it made no move."""
    policy_moved = any(result.solver == "learned" and result.learned for result in job.results)
    return "a simple rule" if solver == "learned" and not policy_moved else solver


def _listed(labels: list[object]) -> str:
    shown = [f"[{_listed(entry)}]" if isinstance(entry, list) else str(entry) for entry in labels[:_MAX_SHOWN_LABELS]]
    if len(labels) > len(shown):
        shown.append(f"and {len(labels) - len(shown):,} more")
    return ", ".join(shown)
