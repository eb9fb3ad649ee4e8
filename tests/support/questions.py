"""Tiny random requests for the problems that choose a subset, and scorers that share no code with the product."""

import math
from collections.abc import Callable
from itertools import combinations, product
from typing import NamedTuple


class Question(NamedTuple):
    graph: dict
    options: dict
    nodes: list
    score: Callable  # (set of nodes) -> the objective, or None if the set is not feasible
    best: Callable  # `min` or `max`

    def objectives(self):
        """Of every feasible subset, best first."""
        subsets = (set(one) for size in range(len(self.nodes) + 1) for one in combinations(self.nodes, size))
        return sorted((value for value in map(self.score, subsets) if value is not None), reverse=self.best is max)


def _numbers(random, count, low=0):
    """All equal, small whole numbers with zeros, or decimal fractions."""
    draw = random.choice([lambda: 1, lambda: random.randint(low, 6), lambda: random.randint(10 * low, 60) / 10])
    return [draw() for _ in range(count)]


def _graph(random):
    nodes, density = [f"n{number}" for number in range(random.randint(1, 8))], random.random()
    return nodes, [pair for pair in combinations(nodes, 2) if random.random() < density]


def _on_weighted_nodes(allowed, best):
    def draw(random):
        nodes, edges = _graph(random)
        weight = dict(zip(nodes, _numbers(random, len(nodes)), strict=True))
        graph = {"nodes": nodes, "edges": edges, "node_weights": list(weight.values())}
        return Question(
            graph, {}, nodes, lambda s: math.fsum(map(weight.get, s)) if allowed(s, nodes, edges) else None, best
        )

    return draw


def _max_cut(random):
    nodes, pairs = _graph(random)
    edges = [(*pair, weight) for pair, weight in zip(pairs, _numbers(random, len(pairs), -6), strict=True)]
    graph = {"nodes": nodes, "edges": edges}
    return Question(graph, {}, nodes, lambda s: math.fsum(w for u, v, w in edges if (u in s) != (v in s)), max)


def _quadratic(low):
    def draw(random):
        nodes, pairs = _graph(random)
        pairs += [(v, u) for u, v in pairs[::3]]
        terms = [(*pair, weight) for pair, weight in zip(pairs, _numbers(random, len(pairs), -6), strict=True)]
        linear, offset = _numbers(random, len(nodes), -6), random.choice([0, 2.5])

        def energy(listed):
            x = {node: 1 if node in listed else low for node in nodes}
            singles = [h * x[node] for node, h in zip(nodes, linear, strict=True)]
            return math.fsum([offset, *singles, *(q * x[u] * x[v] for u, v, q in terms)])

        return Question(
            {"nodes": nodes, "edges": terms, "node_weights": linear}, {"offset": offset}, nodes, energy, min
        )

    return draw


def _sets(random):
    nodes = _graph(random)[0]
    sets = {node: random.sample(range(12), random.randint(1, 5)) for node in nodes}
    return sets, dict(zip(nodes, _numbers(random, len(nodes)), strict=True))


def _covered(sets, chosen):
    return {element for name in chosen for element in sets[name]}


def _set_cover(random):
    sets, costs = _sets(random)

    def score(chosen):
        return math.fsum(map(costs.get, chosen)) if _covered(sets, chosen) == _covered(sets, sets) else None

    return Question({"sets": sets, "costs": costs}, {}, list(sets), score, min)


def _budgeted(random, graph, costs, value):
    budget = round(min(costs.values()) + random.randint(1, 80) / 10, 1)

    def score(chosen):
        return value(chosen) if round(sum(map(costs.get, chosen)), 6) <= budget else None

    return Question(graph, {"budget": budget}, list(costs), score, max)


def _max_coverage(random):
    if random.random() < 0.5:
        sets, costs = _sets(random)
        values = dict(zip(range(12), _numbers(random, 12), strict=True))
        graph = {"sets": sets, "costs": costs, "values": values}
        return _budgeted(random, graph, costs, lambda s: math.fsum(map(values.get, _covered(sets, s))))
    nodes, pairs = _graph(random)
    pairs.append((nodes[0], nodes[0]))
    edges = [(*pair, weight) for pair, weight in zip(pairs, _numbers(random, len(pairs)), strict=True)]
    costs = dict(zip(nodes, _numbers(random, len(nodes)), strict=True))
    graph = {"nodes": nodes, "edges": edges, "node_weights": list(costs.values())}
    return _budgeted(random, graph, costs, lambda s: math.fsum(w for u, v, w in edges if {u, v} & s))


def spread(arcs, seeds):
    """The exact expected spread, over every way in which the arcs can fire."""
    total = 0.0
    for fired in product(*([0, 1] if 0 < p < 1 else [p] for *_, p in arcs)):
        reached = set(seeds)
        for _ in arcs:
            reached |= {v for (u, v, _), live in zip(arcs, fired, strict=True) if live and u in reached}
        total += len(reached) * math.prod(p if live else 1 - p for (*_, p), live in zip(arcs, fired, strict=True))
    return total


def _certain_influence(random):
    nodes, pairs = _graph(random)
    arcs = [(*random.sample(pair, 2), random.choice([0, 1, 1])) for pair in pairs[::2]]
    costs = dict(zip(nodes, _numbers(random, len(nodes)), strict=True))
    graph = {"nodes": nodes, "edges": arcs, "node_weights": list(costs.values()), "directed": True}
    return _budgeted(random, graph, costs, lambda seeds: spread(arcs, seeds))


QUESTIONS = {
    "vertex_cover": _on_weighted_nodes(lambda s, _, edges: all(s & {*edge} for edge in edges), min),
    "max_cut": _max_cut,
    "set_cover": _set_cover,
    "independent_set": _on_weighted_nodes(lambda s, _, edges: not any(s >= {*edge} for edge in edges), max),
    "clique": _on_weighted_nodes(lambda s, _, edges: {*combinations(sorted(s), 2)} <= {*edges}, max),
    "dominating_set": _on_weighted_nodes(
        lambda s, nodes, edges: s.union(*(edge for edge in edges if s & {*edge})) == {*nodes}, min
    ),
    "qubo": _quadratic(0),
    "ising": _quadratic(-1),
    "max_coverage": _max_coverage,
    "influence": _certain_influence,
}


def with_fixed_nodes(question, random):
    """The same question with some nodes included and others excluded, which may leave it with no answer."""
    fixed = random.sample(question.nodes, min(random.choice([1, 2, 3, 8]), len(question.nodes)))
    split = random.randint(0, len(fixed))
    include, exclude = fixed[:split], fixed[split:]
    return question._replace(
        options=question.options | {"include": include, "exclude": exclude},
        score=lambda s: question.score(s) if s >= {*include} and not s & {*exclude} else None,
    )
