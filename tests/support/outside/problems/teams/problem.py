from dataclasses import dataclass

import numpy as np

from greedyq.problems.base import Problem, TimeEstimate
from greedyq.problems.common.building import known_nodes
from greedyq.problems.common.drawing import of_graph
from greedyq.problems.graph import Graph
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.teams import FORMATS


@dataclass(frozen=True)
class TeamGraph(Graph):
    team_count: int
    captains: np.ndarray


class Teams(Problem):
    name = "teams"
    sense = "min"
    instance_type = TeamGraph
    formats = FORMATS

    def build_instance(self, source, options, limits):
        graph = Graph.of(len(source.labels), source.edges)
        captains = known_nodes(source, "captains", options.captains or [])
        return TeamGraph(graph.edges, graph.weights, graph.node_weights, options.team_count, captains)

    def objective(self, instance, solution):
        return float(np.equal(*solution[instance.edges].T).sum())

    def details(self, instance, solution, names):
        return {"leaders": lambda: names.of(instance.captains)}

    def layout(self, instance):
        return of_graph(instance)

    def time_estimate(self, instance):
        return TimeEstimate(0, 0)

    def fallback(self, instance):
        return indices(np.arange(instance.size) % instance.team_count)

    def samples(self, rng):
        return []
