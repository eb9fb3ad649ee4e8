import math

import numpy as np

from greedyq.problems.registry import PROBLEMS
from greedyq.problems.set_cover.sets import Sets
from support.instances import random_numbers, subsets
from support.problems import Profile


def tiny(rng):
    size = int(rng.integers(1, 10))
    elements = int(rng.integers(0, 12))
    # The second term puts each element in at least one set.
    holds = (rng.random((size, elements)) < 0.3) | (rng.integers(size, size=elements) == np.arange(size)[:, None])
    return Sets.of(np.argwhere(holds), random_numbers(rng, size))


def score(sets, solution):
    chosen = set(solution)
    covered = {element for node, element in sets.members.tolist() if node in chosen}
    return math.fsum(sets.costs[node] for node in chosen) if len(covered) == sets.element_count else None


PROFILE = Profile(
    tiny=tiny,
    score=score,
    candidates=subsets,
    best=min,
    cost_field="costs",
    easy_size=30,
    bound_size=40,
    search_size=60,
    policy_margin=0.06,
    large=lambda graph, rng: PROBLEMS["set_cover"].classic(rng, 50_000),
    reordering_can_improve=True,
)
