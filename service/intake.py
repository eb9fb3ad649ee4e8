"""From an upload to a job or an evaluation. This runs in a child of the API, so a large input stalls no one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from greedyq.models.checkpoint import Checkpoint, shipped
from greedyq.problems.arrays import indices
from greedyq.problems.errors import InfeasibleError, InputError, quoted
from greedyq.problems.limits import Limits
from greedyq.problems.problem import Instance, Problem, Route
from greedyq.problems.readers import json_values
from greedyq.problems.readers.detect import read_file
from greedyq.problems.readers.json_graph import read_graph
from greedyq.problems.readers.labels import lookalike_warnings
from greedyq.problems.readers.options import ROLES, ReadOptions
from greedyq.problems.registry import PROBLEMS
from greedyq.problems.source import Label, Source
from greedyq.service import schemas
from greedyq.service.settings import RequestLimits
from greedyq.service.stored import Spec, pack_instance
from greedyq.service.upload import Upload, as_file, as_json, validated
from greedyq.solvers.registry import solvers_for

Options = TypeVar("Options", bound=schemas.InstanceOptions)


@dataclass(frozen=True)
class _Posed:
    problem: Problem[Any]
    source: Source
    instance: Instance

    def reading(self, warn_of_range: bool) -> schemas.Reading:
        source, instance = self.source, self.instance
        unfamiliar = _checkpoint(self.problem.name).unfamiliar(instance) if warn_of_range else []
        return schemas.Reading(
            problem=self.problem.name,
            sense=self.problem.sense,
            instance=schemas.InstanceSize(nodes=instance.size, edges=instance.edge_count),
            input=schemas.Input(format=source.format, columns=source.columns, costs=getattr(instance, "metric", None)),
            warnings=source.warnings + unfamiliar,
        )


def warm_up() -> None:
    for problem in PROBLEMS:
        _checkpoint(problem)


def submission(upload: Upload, limits: RequestLimits) -> tuple[Spec, bytes]:
    """The job to store, and its packed instance."""
    options, posed = _take(upload, schemas.SolveOptions, limits.input)
    if options.time_limit > limits.time_limit:
        raise InputError(f"time_limit: over the limit of {limits.time_limit:g} seconds (--max-time-limit)")
    known = solvers_for(options.problem)
    solvers = options.solvers or [name for name, solver in known.items() if solver.default]
    if unknown := [name for name in solvers if name not in known]:
        raise InputError(f"solvers: {options.problem} has no {quoted(unknown[0])}; it has {', '.join(known)}")
    spec = Spec(
        reading=posed.reading(warn_of_range=any(known[name].queue == "policy" for name in solvers)),
        solvers=list(dict.fromkeys(solvers)),
        **options.model_dump(include={"time_limit", "seed", "solutions"}),
    )
    return spec, pack_instance(options.problem, posed.instance, posed.source.labels)


def evaluation(upload: Upload, limits: RequestLimits) -> schemas.Evaluation:
    options, posed = _take(upload, schemas.EvaluateOptions, limits.input)
    source = posed.source
    report = schemas.Evaluation(**dict(posed.reading(warn_of_range=True)), labels=source.labels[:10].tolist())
    if options.solution is None:
        return report
    nodes = _nodes(source, options.solution)
    if None in nodes:
        report.reason = f"{quoted(options.solution[nodes.index(None)])} is not a node"
    else:
        try:
            report.objective = schemas.number(posed.problem.objective(posed.instance, indices(nodes)))
        except InfeasibleError as error:
            report.reason = error.template.format(*(quoted(source.label(node)) for node in error.nodes))
    report.feasible = report.reason is None
    return report


@cache
def _checkpoint(problem: str) -> Checkpoint:
    return shipped(problem)


def _take(upload: Upload, model: type[Options], limits: Limits) -> tuple[Options, _Posed]:
    if file := as_file(upload):
        data, query = file
        about_file = {name: query.pop(name) for name in schemas.FileOptions.model_fields if name in query}
        chosen = validated(schemas.FileOptions, about_file, strict=False).model_dump(exclude_none=True)
        lists = {name: _as_list(query[name], limits) for name in ("solvers", "solution") if name in query}
        options = validated(model, query | lists, strict=False)
        columns = {role: chosen.pop(role) for role in ROLES if role in chosen}
        problem = _problem(options)
        source = read_file(data, ReadOptions(problem, limits, columns=columns, **chosen))
    else:
        document = as_json(upload.body, limits)
        options = validated(model, {name: value for name, value in document.items() if name != "graph"}, strict=True)
        problem = _problem(options)
        source = read_graph(document.get("graph"), ReadOptions(problem, limits))

    if not len(source.labels):
        raise InputError("the graph is empty: it has no nodes")
    limits.check(nodes=len(source.labels))
    _require_unicode(source)
    source.warnings += lookalike_warnings(source.labels)
    route = Route(_city(source, "start", options.start), _city(source, "end", options.end), options.closed)
    return options, _Posed(problem, source, problem.pose(source, route, limits))


def _require_unicode(source: Source) -> None:
    """Escapes in JSON and GML can spell half a character, which no response could carry."""
    try:
        "".join([*source.columns.values(), *map(str, source.labels if source.labels.dtype == object else ())]).encode()
    except UnicodeEncodeError:
        raise InputError("a label holds a lone surrogate, which is not a Unicode character") from None


def _as_list(text: str, limits: Limits) -> Any:
    """Items between commas or on lines of their own, or a JSON list."""
    if (text := text.strip()).startswith("["):
        return json_values.load(text.encode(), limits)
    return [item.strip() for item in text.split("\n" if "\n" in text else ",") if item.strip()]


def _problem(options: schemas.InstanceOptions) -> Problem[Any]:
    if options.problem not in PROBLEMS:
        raise InputError(f"problem: {quoted(options.problem)} is not one of {', '.join(PROBLEMS)}")
    if options.model not in (None, options.problem):
        raise InputError(f"model: {options.problem} has no model {quoted(options.model)}; see /v1/models")
    return PROBLEMS[options.problem]


def _city(source: Source, field: str, label: Label | None) -> int | None:
    if label is None:
        return None
    (node,) = _nodes(source, [label])
    if node is None:
        raise InputError(f"{field}: {quoted(label)} is not a node; labels are like {quoted(source.label(0))}")
    return node


def _nodes(source: Source, labels: Sequence[Label]) -> list[int | None]:
    """A query string cannot tell 7 from "7", so each stands for the other unless both are nodes."""
    position: dict[Label, int] = {label: node for node, label in enumerate(source.labels.tolist())}
    if any(label not in position for label in labels):
        by_text = {str(label): node for label, node in position.items()}
        return [position.get(label, by_text.get(str(label))) for label in labels]
    return [position[label] for label in labels]
