import numpy as np

from greedyq.problems.kernels.clock import now
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.budget import Budget
from greedyq.solvers.tsp import proof
from greedyq.solvers.tsp.cuts import violated_cuts
from support.instances import uniform_cities
from support.solvers import run_search


def test_every_cut_is_a_violated_subtour_or_comb(monkeypatch):
    found = []

    def recorded(size, edges, values, *rest):
        if (cuts := violated_cuts(size, edges, values, *rest)) is not None:
            matrix, least = cuts.rows(edges)
            assert (matrix @ values < least).all()
            found.extend(np.split(cuts.members, cuts.sizes.cumsum()[:-1]))
        return cuts

    monkeypatch.setattr(proof, "violated_cuts", recorded)
    for seed in range(3):
        cities = uniform_cities(90, seed)
        start = run_search(PROBLEMS["tsp"], cities, work=10_000).solution
        list(proof.TourProof(cities, start, 0, Budget(now() + 600)).steps())
    for handle, *teeth in found:
        assert 0 < handle.sum() < 90
        if teeth:
            assert len(teeth) in range(3, 90, 2)
            assert np.sum(teeth, axis=0).max() == 1
            assert all((tooth & handle).any() and (tooth & ~handle).any() for tooth in teeth)
    assert sum(len(sets) == 1 for sets in found) > 20
    assert sum(len(sets) > 1 and sets[1:].sum(axis=1).max() > 2 for sets in found) > 20
