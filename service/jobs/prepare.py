"""Turns a request into a job or an evaluation.

On a server this runs in the parser pool, so that a large input does not block the event loop.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from greedyq.models.checkpoint import Checkpoint
from greedyq.models.rule_checkpoint import RuleCheckpoint
from greedyq.problems.answers import Names, labels_in
from greedyq.problems.base import Draft, Instance, Problem
from greedyq.problems.common.building import build, in_labels, known_nodes
from greedyq.problems.errors import InfeasibleError, InputError, TooLargeError, quoted
from greedyq.problems.formats import either
from greedyq.problems.kernels.arrays import Indices
from greedyq.problems.limits import Limits
from greedyq.problems.readers.detect import read_file
from greedyq.problems.readers.json_graph import read_graph
from greedyq.problems.readers.labels import lookalike_warnings
from greedyq.problems.readers.options import ROLES, ReadOptions
from greedyq.problems.reduction import Fixed
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.schema import Options, detail_fields, number
from greedyq.problems.source import Source
from greedyq.service.jobs import answer_size, checkpoints, time_needed, views
from greedyq.service.jobs.example import example
from greedyq.service.jobs.inputs import FileRequest, JsonRequest, RawRequest
from greedyq.service.jobs.listings import Lister
from greedyq.service.jobs.problem_options import checked_options, from_text
from greedyq.service.jobs.records import Spec, Submission, Views, pack_instance
from greedyq.service.runtime.settings import RequestLimits
from greedyq.service.schemas import responses
from greedyq.service.schemas.requests import EvaluateOptions, FileOptions, InstanceOptions, SolveOptions
from greedyq.service.schemas.validation import validated
from greedyq.solvers.comparison.plan import plan_steps
from greedyq.solvers.registry import solvers_for

Common = TypeVar("Common", bound=InstanceOptions)

_MAX_BATCH_GRAPHS = 1000
# A job goes to the bulk lane if one policy pass is estimated to take longer: about 600 cities, or 10,000 edges.
_MAX_QUICK_PASS_SECONDS = 0.025
_MAX_KEPT_NODES = 10_000_000  # `keep` times the instance's nodes, which limits the size of a response
_VIEW_BUILD_FACTOR = 8  # `draw` and `explain` need the built instance, so the reader spends this much longer on it


@dataclass(frozen=True)
class _Input:
    """A parsed input, with the instance built from it and the model that the request names."""

    problem: Problem[Any]
    source: Source
    instance: Instance  # or its `Draft`
    fixed: Fixed | None
    model: Checkpoint | RuleCheckpoint | None  # the one that the request names, or else any shipped policy
    model_file: bytes | None
    dropped: int  # isolated nodes that the input declares, and that the instance lacks

    @property
    def policy(self) -> Checkpoint | None:
        model = self.model
        return checkpoints.shipped_model(model.card["problem"]) if isinstance(model, RuleCheckpoint) else model

    def reading(self, warn_of_range: bool) -> responses.Reading:
        """Describe how the input was read. `warn_of_range` adds a warning if the model never saw such instances."""
        source, instance, policy = self.source, self.instance, self.policy
        range_warnings = policy.range_warnings(instance) if warn_of_range and policy else []
        return responses.Reading(
            problem=self.problem.name,
            sense=self.problem.sense,
            instance=responses.InstanceSize(nodes=instance.size + self.dropped, edges=instance.edge_count),
            input=responses.Input(
                format=source.format,
                columns=source.columns,
                costs=getattr(instance, "metric", None),
                example=example(source, self.problem.formats),
            ),
            warnings=source.warnings + range_warnings,
        )

    def scored(self, listing: list[Any], is_start: bool = False) -> tuple[Indices, float]:
        """Return a solution's array and its objective, which is NaN for a draft.

        Raises InputError if the solution is not feasible.
        """
        kind = self.problem.answer_kind
        read = partial(kind.read_start, source=self.source) if is_start else kind.read
        try:
            solution = read(self.instance, listing, partial(known_nodes, self.source, None))
            if self.fixed is not None:
                self.fixed.check(solution)
            if isinstance(self.instance, Draft):
                self.instance.check(solution)
                return solution, math.nan
            return solution, self.problem.objective(self.instance, solution)
        except InfeasibleError as error:
            raise InputError(in_labels(error, self.source)) from error


def submission(request: RawRequest, limits: RequestLimits) -> Submission:
    options, own, ((_, read),) = _parse_options(request, SolveOptions, limits.input)
    return _build_submission(options, _read_input(options, own, request, read, limits), limits)


def batch(request: RawRequest, limits: RequestLimits) -> list[Submission]:
    options, own, inputs = _parse_options(request, SolveOptions, limits.input, many=True)
    _solvers(options, checkpoints.requested_model(options, request.model))  # first, so that an error names no graph
    jobs, size, limits = [], 0, replace(limits, build_seconds=limits.build_seconds / len(inputs))
    for name, read in inputs:
        try:
            spec, packed, job_views = _build_submission(
                options, _read_input(options, own, request, read, limits), limits
            )
        except InputError as error:
            raise type(error)(f"{quoted(name)}: {error}") from error
        if (size := size + len(packed)) > limits.input.unpacked_bytes:
            raise TooLargeError(f"the batch is over {limits.input.unpacked_bytes:,} bytes (--max-unpacked-bytes)")
        jobs.append(Submission(spec.model_copy(update={"name": name, "bulk": True}), packed, job_views))
    return jobs


def _solvers(options: SolveOptions, model: Checkpoint | RuleCheckpoint | None) -> list[str]:
    """The solvers to run. Raises InputError if one is unknown, or if none uses the request's model."""
    known = solvers_for(options.problem)
    solvers = options.solvers or [name for name, solver in known.items() if solver.default]
    if unknown := [name for name in solvers if name not in known]:
        raise InputError(f"solvers: {options.problem} has no {quoted(unknown[0])}; it has {', '.join(known)}")
    checkpoints.refuse_unused_model(options, model, solvers)
    return solvers


def _build_submission(options: SolveOptions, parsed: _Input, limits: RequestLimits) -> Submission:
    size = parsed.instance.size
    needed_seconds = parsed.problem.search_seconds(parsed.instance)
    time_limit = time_needed.time_limit(options, needed_seconds, limits.time_limit)
    if (options.keep or 1) > (max_keep := max(1, _MAX_KEPT_NODES // size)):
        raise InputError(f"keep: at most {max_keep} for an instance of {size:,} nodes")
    solvers = _solvers(options, parsed.model)
    initial = None
    if options.initial_solution is not None:
        try:
            initial, _ = parsed.scored(options.initial_solution, is_start=True)
        except InputError as error:
            raise InputError(f"initial_solution: {error}") from error
    reading = parsed.reading(warn_of_range="learned" in solvers)
    job_views = _views(options, parsed, reading.warnings)
    build_seconds = parsed.instance.build_seconds if isinstance(parsed.instance, Draft) else 0.0
    spec = Spec(
        reading=reading,
        model=parsed.model.name if parsed.model and parsed.model_file is not None else None,
        has_views=bool(job_views.drawing or job_views.explanation or job_views.stops),
        solvers=list(dict.fromkeys(solvers)),
        time_limit=time_limit,
        short_limit=time_needed.short_limit(options, needed_seconds, limits.time_limit),
        build_seconds=build_seconds,
        bulk=bool(build_seconds) or _pass_seconds(parsed) > _MAX_QUICK_PASS_SECONDS,
        threads=options.threads or 1,
        **options.model_dump(include={"seed", "work_limit", "solutions", "deadline", "stop_at", "stop_gap", "keep"}),
    )
    spec.steps = plan_steps(options.problem, spec.solvers, spec.options)
    spec.answer_bytes = answer_size.of_comparison(spec, parsed.problem, parsed.instance, parsed.source)
    packed = pack_instance(options.problem, parsed.instance, parsed.source, initial, parsed.model_file, parsed.fixed)
    return Submission(spec, packed, job_views if spec.has_views else None)


def _views(options: SolveOptions, parsed: _Input, warnings: list[str]) -> Views:
    problem, instance, source = parsed.problem, parsed.instance, parsed.source
    made = Views(stops=views.stops(source) if problem.answer_kind.is_ordered else None)
    if isinstance(instance, Draft):
        asked = [verb for verb in ("draw", "explain") if getattr(options, verb)]
        warnings += [f"The instance is too large to {verb}: it is built only once a worker has it." for verb in asked]
        return made
    if options.draw:
        made.drawing = views.drawing(problem, instance, source, warnings)
    if options.explain:
        made.explanation = views.explanation(problem, instance, source.labels, warnings, parsed.policy)
    return made


def _pass_seconds(parsed: _Input) -> float:
    relative_cost = parsed.policy.architecture.relative_cost if parsed.policy else 1
    return parsed.problem.time_estimate(parsed.instance).policy_pass * relative_cost


def evaluation(request: RawRequest, limits: RequestLimits) -> responses.Evaluation:
    options, own, ((_, read),) = _parse_options(request, EvaluateOptions, limits.input)
    if options.solution is not None:  # there is no job, so the reader must build the instance to score the solution
        limits = replace(limits, build_seconds=math.inf)
    parsed = _read_input(options, own, request, read, limits)
    report = responses.Evaluation(**dict(parsed.reading(warn_of_range=True)), labels=parsed.source.labels[:10].tolist())
    if options.solution is not None:
        try:
            nodes, objective = parsed.scored(options.solution)
            report.objective = number(objective)
            lister = Lister(parsed.problem, parsed.instance, Names(parsed.source.labels, parsed.source.others))
            report = responses.Evaluation(**dict(report) | lister.details(nodes, detail_fields("evaluation")))
        except InputError as error:
            report.reason = str(error)
        report.feasible = report.reason is None
    return report


def _parse_options(
    request: RawRequest, model: type[Common], limits: Limits, many: bool = False
) -> tuple[Common, Options, list[tuple[str, Callable[[], Source]]]]:
    """Validate the options. Returns the common ones, the problem's own, and each input's name and reader."""
    if isinstance(request, FileRequest):
        files, query = request.files, dict(request.options)
        if len(files) != 1 and not many:
            raise InputError(f"a multipart request needs exactly one file, not {len(files)}")
        file_query = {name: query.pop(name) for name in FileOptions.model_fields if name in query}
        file_options = validated(FileOptions, file_query, strict=False).model_dump(exclude_none=True)
        values = {name: from_text(name, text, limits) for name, text in query.items()}
        options, own = checked_options(values, model, strict=False)
        columns = {role: file_options.pop(role) for role in ROLES if role in file_options}
        read_options = ReadOptions(PROBLEMS[options.problem], limits, columns=columns, **file_options)
        inputs = [
            (file.name[:200] or f"file {n}", partial(read_file, file.data, read_options))
            for n, file in enumerate(files, 1)
        ]
    else:
        document = dict(request.document)
        graphs = document.pop("graphs", None) if many else [document.pop("graph", None)]
        options, own = checked_options(document, model, strict=True)
        read_options = ReadOptions(PROBLEMS[options.problem], limits)
        inputs = [
            (f"graphs[{n}]", partial(read_graph, graph, read_options))
            for n, graph in enumerate(graphs if isinstance(graphs, list) else ())
        ]
    if not 1 <= len(inputs) <= _MAX_BATCH_GRAPHS:
        raise InputError(
            f"a batch needs a list of `graphs`, or a form of files, with 1 to {_MAX_BATCH_GRAPHS:,} of them"
        )
    return options, own, list(inputs)


def _read_input(
    options: InstanceOptions, own: Options, request: RawRequest, read: Callable[[], Source], limits: RequestLimits
) -> _Input:
    problem, model, source = PROBLEMS[options.problem], checkpoints.requested_model(options, request.model), read()
    if not len(source.labels) and not source.declared:
        raise InputError("the graph is empty: it has no nodes")
    limits.input.check(nodes=len(source.labels))
    _require_unicode(source)
    if isinstance(request, JsonRequest):
        source.warnings[:0] = request.warnings
    source.warnings += lookalike_warnings(source.labels) + lookalike_warnings(source.elements)
    if getattr(options, "explain", False) and (lists := own.fixed_labels()):
        names = either([f"`{name}`" for name in lists])
        raise InputError(f"`explain` shows a construction from nothing, so it cannot go with {names}")
    shown = isinstance(options, SolveOptions) and (options.draw or options.explain)
    seconds = limits.build_seconds * (_VIEW_BUILD_FACTOR if shown else 1)
    listing = getattr(options, "solution", None) or getattr(options, "initial_solution", None) or []
    built = build(problem, source, own, replace(limits.input, build_seconds=seconds), labels_in(listing))
    return _Input(problem, source, built.instance, built.fixed, model, request.model, built.dropped)


def _require_unicode(source: Source) -> None:
    """Reject labels with a lone surrogate. Escapes in JSON and GML can produce one, but UTF-8 cannot encode it."""
    texts = (
        str(label)
        for labels in (source.labels, source.elements, *source.attributes.values())
        if labels.dtype == object
        for label in labels
    )
    try:
        "".join([*source.columns.values(), *source.attributes, *texts]).encode()
    except UnicodeEncodeError:
        raise InputError("a label contains a lone surrogate, which is not a Unicode character") from None
