"""The search for vertex cover, and its hand-set parameters."""

from greedyq.models.update_rule import UpdateRule
from greedyq.solvers.common.replicas.search import ReplicaSearch
from greedyq.solvers.vertex_cover.core import CoverCore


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
            "field": (2.6, 1.3),
            "self": (-2.3, 0.2),
            "memory": (0.2, 0.2),
            "noise": (0.1,),
            "offset": (1.5, -0.3),
            "memory_rate": (0.35,),
            "stability_rate": (0.05,),
        },
        (0, 0, 0),
    )

    @property
    def bound(self) -> float | None:  # type: ignore[override]
        """If the reductions leave no edge, they have proven the optimum."""
        assert isinstance(self._core, CoverCore)
        reduction = self._core.reduction
        return None if len(reduction.edges) else reduction.scale.real(reduction.offset)
