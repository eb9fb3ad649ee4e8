"""The search for vertex cover, and its hand-set parameters."""

from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.spins import SpinSystem
from greedyq.solvers.common.replicas.plan import Plan
from greedyq.solvers.common.replicas.search import ReplicaSearch
from greedyq.solvers.vertex_cover.core import CoverCore

_MAX_SPARSE_LOG_DEGREE = 2.5  # below a degree of about 12, crossover pays


class VertexCoverSearch(ReplicaSearch):
    method = "reductions, annealed replicas and recombination"
    overhead = 2.0, 0.1
    core_type = CoverCore
    families = (
        *("sparse", "dense", "hard_choices") * 2,
        *("choices", "planar", "regular", "lattice", "geometric", "cliques", "preferential"),
    )
    annealing = UpdateRule.annealing(
        {
            "temperature": (0.16, -0.126, -0.001, -0.009, 0.021, -0.003, 0.009),
            "offset": (0, -0.003, 0.011, 0.006, -0.004, 0.008, -0.01),
        },
        (0.43, -0.016, 0.003),
    )
    first_guess = UpdateRule.soft(
        {
            "field": (3.3, 1.5),
            "self": (-2.1,),
            "spin_noise": (-4, 2.5),
            "noise": (2.3, -0.8),
            "offset": (1.7, -0.3),
            "memory_rate": (0.3,),
            "stability_rate": (0.07,),
        },
        (0, 0, 0),
    )

    @staticmethod
    def plan(system: SpinSystem, learned: bool) -> Plan:
        longest, lanes_from = 2 * system.size, 60 + system.size / 100
        if system.is_mesh:
            return Plan(longest, lanes_from, count=15, shortest=100, smaller_run_share=0.5)
        if system.mean_log_degree < _MAX_SPARSE_LOG_DEGREE:
            return Plan(longest, lanes_from, count=5, shortest=250)
        return Plan(longest, lanes_from)
