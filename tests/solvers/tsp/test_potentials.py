import numpy as np
import pytest

from greedyq.problems.common.cities import Cities
from greedyq.problems.kernels.arrays import indices
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.tsp.potentials import without_potentials
from support.instances import uniform_cities
from support.solvers import run_search

SIZE = 150
DISTANCES = 1000 * uniform_cities(SIZE).matrix(indices(np.arange(SIZE)))
RANDOM = np.random.default_rng(0).random((SIZE, SIZE))


def with_potentials(costs, largest, **ends):
    potentials = largest * np.random.default_rng(1).random(SIZE)
    return Cities("matrix", (costs + potentials[:, None] - potentials) * (1 - np.eye(SIZE)), **ends)


@pytest.mark.parametrize(
    "costs",
    [DISTANCES, 1000 * RANDOM, np.where(RANDOM < 0.4, 1e7, DISTANCES)],
    ids=["symmetric", "random", "forbidden legs"],
)
def test_potentials_do_not_make_the_tour_worse(costs):
    plain, changed = (run_search(PROBLEMS["tsp"], with_potentials(costs, most), work=30_000) for most in (0, 1e6))
    assert changed.objective < 1.01 * plain.objective


def test_only_a_path_with_a_free_end_keeps_its_potentials():
    assert without_potentials(with_potentials(DISTANCES, 1e3)).table == pytest.approx(DISTANCES)
    assert without_potentials(with_potentials(DISTANCES, 1e3, closed=False, start=0, end=1)).symmetric
    free = with_potentials(DISTANCES, 1e3, closed=False, start=0)
    assert without_potentials(free) is free
