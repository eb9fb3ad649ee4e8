"""The search for vertex cover, and its hand-set parameters."""

from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.spins import SpinSystem
from greedyq.solvers.common.replicas.plan import Plan
from greedyq.solvers.common.replicas.search import ReplicaSearch
from greedyq.solvers.vertex_cover.core import CoverCore

_MAX_SPARSE_LOG_DEGREE = 2.5  # below a degree of about 12, crossover pays
_MAX_LOCAL_SEARCH_NODES = 5000  # on a larger core annealing does better, so local search gets less of the time


class VertexCoverSearch(ReplicaSearch):
    method = "reductions, annealed replicas, recombination and local search"
    overhead = 2.0, 0.1
    core_type = CoverCore
    long_run_share = 0.1
    families = (
        *("sparse", "dense", "hard_choices", "hard_choices") * 2,
        *("choices", "planar", "regular", "lattice", "geometric", "cliques", "preferential"),
    )
    annealing = UpdateRule.annealing(
        {
            "temperature": (0.158, -0.138, 0.004, -0.025, 0.012, -0.007, 0),
            "offset": (-0.005, 0.005, -0.008, -0.002, -0.006, 0.004, 0.004),
        },
        (0.384, -0.251, -0.004),
    )
    # From shorter training runs on sparse graphs and on dense ones. A plainer start ends worse on the dense ones.
    first_guess = UpdateRule.soft(
        {
            "field": (4.6, 1.2, 0.3, 0.4, -0.2, -0.2, 0.8),
            "self": (-1.9, 1.3, 0.0, -0.1, -0.8, 0.2, 0.1),
            "stability": (0.7, 1.1, 0.1, -0.3, 0.0, -0.2, 0.2),
            "spin_noise": (-4.0, 2.2, 0.6, -0.4, 1.7, -2.1, 0.1),
            "memory": (-2.4, -1.3, 0.2, 0.1, 0.8, 0.1, 0.1),
            "noise": (2.8, -1.1, 0.3, 0.3, 0.1, 0.3, -0.2),
            "offset": (2.2, -0.8, 0.1, 0.1, 0.1, 0.1, -0.1),
            "memory_rate": (0.32, -0.02, 0.01, -0.01, 0.17, 0.17, -0.04),
            "stability_rate": (0.09, 0.03, 0.01, -0.02, 0.0, -0.02, -0.03),
        },
        (0, 0, 0),
    )

    @staticmethod
    def plan(system: SpinSystem, learned: bool) -> Plan:
        size, lanes_from = system.size, 60 + system.size / 100
        local_search = min(1, _MAX_LOCAL_SEARCH_NODES / size)
        if system.is_mesh:
            return Plan(2 * size, lanes_from, count=10, shortest=100, smaller_run_share=0.5, local_search=local_search)
        if system.mean_log_degree < _MAX_SPARSE_LOG_DEGREE:
            return Plan(2 * size, lanes_from, count=5, shortest=250, local_search=local_search / 2)
        return Plan(2 * size, lanes_from, local_search=local_search)
