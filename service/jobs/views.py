"""A job's drawing, explanation and columns of its stops, made when its input is read."""

from typing import Any

import numpy as np

from greedyq.models.checkpoint import Checkpoint
from greedyq.problems.base import MAX_DETAILED_STOPS, Instance, Problem
from greedyq.problems.common.drawing import LIMITS
from greedyq.problems.environment import PartialSolution
from greedyq.problems.registry import TRAINED
from greedyq.problems.schema import number
from greedyq.problems.source import Labels, Source
from greedyq.service.jobs.records import Stops
from greedyq.service.jobs.road_map import road_map
from greedyq.service.schemas import responses

_MAX_EXPLAINED_NODES = 200
_MAX_EXPLAINED_EDGES = 40_000


def drawing(problem: Problem[Any], instance: Instance, source: Source, warnings: list[str]) -> responses.Drawing | None:
    """Lay the instance out in the unit square. If it is too large, append to `warnings` and return None."""
    if (found := problem.layout(instance)) is None:
        warnings.append(f"The instance is too large to draw: the limit is {LIMITS}.")
        return None
    others = source.elements
    if source.walk_nodes and (roads := road_map(problem, source)):
        found, others = found._replace(points=roads.points, edges=roads.edges), roads.junctions
    points = (found.points - found.points.min(axis=0)) / (np.ptp(found.points, axis=0).max() or 1.0)
    return responses.Drawing(
        nodes=source.labels.tolist(),
        elements=others.tolist(),
        points=points.round(5).tolist(),
        edges=found.edges.tolist(),
        closed=found.trip,
        directed=found.directed or None,
        cells=_cells(source) if problem.answer_kind.is_ordered else None,
    )


def _cells(source: Source) -> responses.Cells | None:
    if source.cells is None:
        return None
    names, rows = source.cells()
    return responses.Cells(columns=names, rows=[rows[label] for label in source.labels.tolist()]) if names else None


def stops(source: Source) -> Stops | None:
    """The user's own columns for each stop, if there are any and the stops are not too many."""
    if not source.attributes or len(source.labels) > MAX_DETAILED_STOPS:
        return None
    columns = {
        name: list(map(number, values.tolist())) if values.dtype.kind == "f" else values.tolist()
        for name, values in source.attributes.items()
    }
    return Stops(nodes=source.labels.tolist(), columns=columns)


def explanation(
    problem: Problem[Any], instance: Instance, labels: Labels, warnings: list[str], model: Checkpoint | None = None
) -> responses.Explanation | None:
    """Record each construction move by move. If the instance is too large, append to `warnings` and return None."""
    if instance.size > _MAX_EXPLAINED_NODES or instance.edge_count > _MAX_EXPLAINED_EDGES:
        limit = f"{_MAX_EXPLAINED_NODES} nodes and {_MAX_EXPLAINED_EDGES:,} edges"
        warnings.append(f"The instance is too large to explain step by step: the limit is {limit}.")
        return None
    from greedyq.solvers.comparison.explain import explain  # imported late: few requests need the policy here

    stories = []
    for story in explain(TRAINED[problem.name], instance, model):
        blank = story.start._replace(marks=np.zeros_like(story.start.marks), links=frozenset())
        befores = [story.start, *(step.after for step in story.steps)]
        steps = [_step(labels, blank, story.start, [], None)]
        for before, (chosen, after, q_values, q_value) in zip(befores, story.steps, strict=False):
            rounded = None if q_values is None else [None if np.isnan(q) else round(q, 4) for q in q_values.tolist()]
            steps.append(_step(labels, before, after, labels[chosen].tolist(), rounded))
            steps[-1].q_value = None if q_value is None else round(q_value, 4)
        stories.append(responses.Story(solver=story.solver, objective=number(story.objective), steps=steps))
    return responses.Explanation(nodes=labels.tolist(), solvers=stories)


def _step(
    labels: Labels, before: PartialSolution, after: PartialSolution, chosen: list[Any], q_values: Any
) -> responses.Step:
    new = np.where(after.marks != before.marks, after.marks, 0)
    return responses.Step(
        chosen=chosen,
        added=labels[new > 0].tolist(),
        opposite=labels[new < 0].tolist(),
        joined=[tuple(labels[list(link)].tolist()) for link in sorted(after.links - before.links)],
        q_values=q_values,
        edges_left=after.edges_left,
        components_left=after.components_left,
    )
