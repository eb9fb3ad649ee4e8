"""What the problems that divide a graph into groups share."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np

from greedyq.problems.answers import Names
from greedyq.problems.base import AnswerSize, Layout, LazyDetails, Moves, Problem, TimeEstimate
from greedyq.problems.common.building import known_nodes
from greedyq.problems.common.drawing import of_graph
from greedyq.problems.common.edge_rules import simple_edges
from greedyq.problems.common.grouping import Grouping
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import Indices, Reals, reals
from greedyq.problems.source import Source

if TYPE_CHECKING:
    from greedyq.problems.common.group_schema import GroupOptions

_MAX_DETAILED_GROUPS = 20_000
_BYTES_PER_GROUP = 90
_MAX_MOVES = 2_000_000  # nodes times groups
_SETUP_SECONDS_PER_ITEM = 6e-8  # an edge counts as one item, and a node as two


class GroupProblem(Problem[Grouping]):
    answer = "The groups, the largest first."
    instance_type = Grouping
    search_setups = 40

    def weighted_graph(self, source: Source, loops_mean: str, keep_loops: bool = False) -> Graph:
        edges, weights = simple_edges(source, self.name, np.add, "add up their weights", loops_mean, keep_loops)
        return Graph.of(len(source.labels), edges, weights, self.node_weights(source))

    def node_weights(self, source: Source) -> Reals | None:
        if source.node_weights is None or not self.formats.takes_node_weights:
            return None
        if source.node_weights.min() < 0:
            raise InputError(f"node {quoted(source.label(int(source.node_weights.argmin())))} has a negative weight")
        return source.node_weights

    def grouping(self, graph: Graph, source: Source, options: "GroupOptions", **limits: Any) -> Grouping:
        """Build the instance, or raise InputError if no solution obeys `fixed` and these fields of `Grouping`."""
        fixed = np.full(graph.size, -1, np.int32)
        given = options.fixed or {}
        names = {str(name): name for name in given.values()}
        numbers = {text: number for number, text in enumerate(names)}
        nodes = known_nodes(source, "fixed", list(given)).tolist() if given else []
        for node, name in zip(nodes, given.values(), strict=True):
            if fixed[node] not in (-1, numbers[str(name)]):
                raise InputError(f"fixed: {quoted(source.label(node))} is fixed to two groups")
            fixed[node] = numbers[str(name)]
        instance = Grouping.on(graph, fixed=fixed, names=list(names.values()), **limits)
        _require_room(instance, source)
        return instance

    def fallback(self, instance: Grouping) -> Indices:
        assert instance.packing is not None
        return instance.packing

    def layout(self, instance: Grouping) -> Layout | None:
        return of_graph(instance)

    def time_estimate(self, instance: Grouping) -> TimeEstimate:
        seconds = _SETUP_SECONDS_PER_ITEM * (instance.edge_count + 2 * instance.size)
        return TimeEstimate(seconds, 30 * seconds)

    def details(self, instance: Grouping, solution: Indices, names: Names) -> LazyDetails:
        return {"groups": lambda: _described(instance, self.answer_kind.canonical(instance, solution))}

    def answer_size(self, instance: Grouping, source: Source) -> AnswerSize:
        count = min(instance.groups or instance.size, instance.size)
        names = sum(len(ascii(name)) for name in instance.names)
        return AnswerSize(instance.size, other_bytes=_BYTES_PER_GROUP * min(count, _MAX_DETAILED_GROUPS) + names)

    def moves(self, instance: Grouping, solution: Indices) -> Moves:
        """Move a node that is not fixed to another group, which may be a new one."""
        labels = np.unique(solution, return_inverse=True)[1].astype(np.int32)
        count = min(int(labels.max()) + 2, instance.groups or instance.size, instance.size)
        if instance.size * count > _MAX_MOVES:
            return super().moves(instance, solution)
        ties = np.zeros((instance.size, count))
        proper = instance.edges[:, 0] != instance.edges[:, 1]
        for one, other in (instance.edges[proper].T, instance.edges[proper].T[::-1]):
            np.add.at(ties, (one, labels[other]), instance.weights[proper])
        changes = self.move_changes(instance, labels, ties)
        loads = np.bincount(labels, instance.node_weights, count)
        allowed = np.isfinite(changes) & (loads + instance.node_weights[:, None] <= instance.capacity)
        allowed &= (instance.fixed < 0)[:, None] & (labels[:, None] != np.arange(count))
        nodes, groups = np.nonzero(allowed)

        def apply(move: int) -> Indices:
            moved = labels.copy()
            moved[nodes[move]] = groups[move]
            return moved

        return Moves(reals(changes[allowed]), apply)

    @abstractmethod
    def move_changes(self, instance: Grouping, labels: Indices, ties: Reals) -> Reals:
        """What moving each node to each group adds to the objective [nodes, groups], or NaN if that is forbidden.

        `ties` has each node's weight to each group.
        """


class CutProblem(GroupProblem):
    """The objective is the weight between groups."""

    def objective(self, instance: Grouping, solution: Indices) -> float:
        instance.check(solution)
        return instance.cut(solution)

    def move_changes(self, instance: Grouping, labels: Indices, ties: Reals) -> Reals:
        return np.take_along_axis(ties, labels[:, None], axis=1) - ties


def _require_room(instance: Grouping, source: Source) -> None:
    names, groups = instance.names, instance.groups
    if groups is not None and len(names) > groups:
        examples = ", ".join(map(quoted, names[:5]))
        raise InputError(f"fixed: it names {len(names):,} groups, such as {examples}, but `groups` is {groups:,}")
    if instance.max_size is None:
        return
    limit = f"a group may weigh at most {instance.max_size:,.10g}"
    heaviest = int(instance.unit_weights.argmax())
    if (weight := instance.unit_weights[heaviest]) > instance.capacity:
        if heaviest < len(names):
            raise InputError(f"fixed: the nodes of {quoted(names[heaviest])} weigh {weight:,.10g}, but {limit}")
        node = int((instance.units == heaviest).argmax())
        raise InputError(f"node {quoted(source.label(node))} weighs {weight:,.10g}, but {limit}")
    if groups is not None and (total := instance.node_weights.sum()) > groups * instance.capacity:
        raise InputError(f"the nodes weigh {total:,.10g}, which is too much for {groups:,} groups if {limit}")
    if instance.packing is None:
        raise InputError(f"no way was found to fit the nodes into {groups:,} groups if {limit}: raise that limit")


def _described(instance: Grouping, ranks: Any) -> list[dict[str, Any]] | None:
    """The fields of each `Group`. `ranks` numbers the groups in the order of the listing."""
    sizes = np.bincount(ranks)
    if len(sizes) > _MAX_DETAILED_GROUPS:
        return None
    weights = np.bincount(ranks, instance.node_weights)
    inside = np.bincount(ranks[instance.edges[:, 0]], instance.weights * ~instance.between(ranks), len(sizes))
    names = dict(zip(ranks[instance.leaders()].tolist(), instance.names, strict=True))
    rows = zip(sizes.tolist(), weights.tolist(), inside.tolist(), strict=True)
    return [
        {"name": names.get(rank), "size": size, "node_weight": weight, "weight_inside": within}
        for rank, (size, weight, within) in enumerate(rows)
    ]
