"""Says in one sentence how an input's first row was understood, with its own values."""

import numpy as np

from greedyq.problems.formats import Formats
from greedyq.problems.orders import Orders, time_of_day
from greedyq.problems.source import Label, Source

_MAX_ELEMENTS = 6  # that the sentence names
_MAX_LABEL_CHARACTERS = 80


def example(source: Source, formats: Formats) -> str | None:
    """Return the sentence, or None if the input has no row. The direction is left open until the source has one."""
    source = source.as_sets or source.whole or source
    if not len(source.labels):
        return None
    if source.orders is not None and (sentence := _of_order(source, source.orders)):
        return sentence
    if source.members is not None:
        return _of_set(source, source.members, formats.set_verb)
    if source.points is not None:
        axes = ("latitude", "longitude") if source.metric == "haversine" else "xyz"
        coordinates = [f"{axis} {_number(value)}" for axis, value in zip(axes, source.points[0], strict=False)]
        return f"{_name(source.label(0))} is at {_joined(coordinates)}"
    if source.matrix is not None:
        return _of_matrix(source, source.matrix)
    if source.edges is None or not len(source.edges):
        return None
    one, other = (_name(source.label(node)) for node in source.edges[0])
    weight = None if source.weights is None else _number(source.weights[0])
    if formats.takes_terms:
        term = one if source.edges[0, 0] == source.edges[0, 1] else f"{one} times {other}"
        return f"The term {term} has the coefficient {weight or 1}"
    if formats.takes_probabilities:
        news = f"{one} and {other} pass news to each other"
        if source.directed is not False:
            news = f"{one} passes news to {other}"
        return news if weight is None else f"{news}, with probability {weight}"
    if formats.takes_places:
        back = ", and so does the way back" if source.directed is False else ""
        return f"The way from {one} to {other} costs {weight or 1}{back}"
    if formats.takes_edge_weights and weight is not None:
        return f"{one} is joined to {other}, with weight {weight}"
    if formats.takes_node_weights and source.node_weights is not None:
        return f"{one}, which weighs {_number(source.node_weights[source.edges[0, 0]])}, is joined to {other}"
    return f"{one} is joined to {other}"


def _of_order(source: Source, orders: Orders) -> str | None:
    """Describe the second row, since the first is most often the depot."""
    node = min(1, len(source.labels) - 1)
    clauses = []
    if orders.demands is not None:
        loads = [_number(load) for load in orders.demands[node]]
        if orders.load_names and len(loads) > 1:
            loads = [f"{load} ({_name(name)})" for load, name in zip(loads, orders.load_names, strict=True)]
        clauses.append(f"needs {_joined(loads)}")
    if orders.windows is not None:
        earliest, latest = orders.windows[node].tolist()
        spelled = time_of_day if orders.clock else _number
        clauses.append(f"is served from {spelled(earliest)} {'on' if latest == np.inf else f'to {spelled(latest)}'}")
    if orders.service_times is not None:
        clauses.append(f"takes {_number(orders.service_times[node])}{' minutes' if orders.clock else ''}")
    return f"{_name(source.label(node))} {_joined(clauses)}" if clauses else None


def _of_set(source: Source, members: np.ndarray, verb: str) -> str:
    elements = members[members[:, 0] == 0, 1]
    names = [_name(source.elements.item(element)) for element in elements[:_MAX_ELEMENTS]]
    names = [f'"{name}"' if "," in name or " and " in name else name for name in names]  # so that one is not two
    if source.values is not None and names:
        names[0] += f" (worth {_number(source.values[elements[0]])})"
    if len(elements) > len(names):
        names.append(f"{len(elements) - len(names):,} more")
    cost = "" if source.node_weights is None else f" costs {_number(source.node_weights[0])}, and"
    return f"{_name(source.label(0))}{cost} {verb} {_joined(names) or 'nothing'}"


def _of_matrix(source: Source, matrix: np.ndarray) -> str | None:
    if not len(reached := 1 + np.flatnonzero(np.isfinite(matrix[0, 1:]))):
        return None
    other = int(reached[0])
    there = f"The way from {_name(source.label(0))} to {_name(source.label(other))} costs {_number(matrix[0, other])}"
    if source.directed is False and matrix[other, 0] != matrix[0, other]:
        return f"{there}, unless the way back is cheaper"
    return f"{there}, and the way back {_number(matrix[other, 0])}" if np.isfinite(matrix[other, 0]) else there


def _name(label: Label) -> str:
    text = str(label)
    return text if len(text) <= _MAX_LABEL_CHARACTERS else f"{text[: _MAX_LABEL_CHARACTERS - 3]}..."


def _number(value: float) -> str:
    return f"{value:.12g}"


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
