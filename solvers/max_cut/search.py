"""The search for max cut, and its hand-set parameters."""

from greedyq.models.update_rule import UpdateRule
from greedyq.solvers.common.replicas.search import ReplicaSearch
from greedyq.solvers.max_cut.core import CutCore


class MaxCutSearch(ReplicaSearch):
    method = "reductions, annealed replicas and recombination"
    core_type = CutCore
    families = (
        *("sparse", "dense", "lattice", "planar") * 2,
        *("preferential", "hubs", "regular", "triangles", "geometric"),
    )
    annealing = UpdateRule.annealing(
        {"temperature": (0.251, -0.219, 0.053, -0.022, -0.014, 0.007, -0.018)}, (0.117, -0.042, 0)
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
