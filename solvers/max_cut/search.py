"""The search for max cut, and its hand-set parameters."""

from greedyq.models.update_rule import UpdateRule
from greedyq.problems.common.spins import SpinSystem
from greedyq.solvers.common.replicas.plan import Plan
from greedyq.solvers.common.replicas.search import ReplicaSearch
from greedyq.solvers.max_cut.core import CutCore


class MaxCutSearch(ReplicaSearch):
    method = "reductions, annealed replicas and recombination"
    core_type = CutCore
    long_run_share = 0.05
    families = (
        *("sparse", "dense", "lattice", "planar") * 2,
        *("preferential", "hubs", "regular", "triangles", "geometric"),
    )
    annealing = UpdateRule.annealing(
        {"temperature": (0.23, -0.161, 0.01, -0.037, 0.011, -0.01, -0.011)}, (0.04, -0.055, 0)
    )
    first_guess = UpdateRule.soft(
        {
            "field": (4.5, 1.5),
            "self": (-1.5, 0.3),
            "stability": (-0.4, 0.2),
            "noise": (0.2, -0.1),
            "memory_rate": (0.3,),
            "stability_rate": (0.15,),
        },
        (-0.6, 0, 0),
    )
    # `self` less `memory` carries a spin on in the direction of its last steps, as momentum would.
    dense_first_guess = UpdateRule.soft(
        {
            "field": (1.0, 0.3),
            "self": (1.1, 0.2),
            "stability": (-0.2, 0.2),
            "memory": (-0.9, 0.2),
            "noise": (0.1, -0.03),
            "memory_rate": (0.5,),
            "stability_rate": (0.15,),
        },
        (0, 0, 0),
    )

    @staticmethod
    def plan(system: SpinSystem, learned: bool) -> Plan:
        size = system.size
        if system.is_mesh:
            return Plan(2 * size, 30 + size / 400, count=20, shortest=40, smaller_run_share=1)
        lanes_from = 30 + size / 25
        return Plan(size, lanes_from, count=3, shortest=0.3 * size) if learned else Plan(2 * size, lanes_from)
