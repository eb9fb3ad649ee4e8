import numba
import numpy as np
import pytest

from greedyq.problems.kernels import heap

pop = numba.njit(lambda queue: heap.pop(queue))
update = numba.njit(lambda queue, node, key: heap.update(queue, node, key))


@pytest.mark.parametrize("changes", [0, 3])
@pytest.mark.parametrize("size", [1, 2, 8, 9, 64, 65, 600])
def test_nodes_leave_in_the_order_of_their_current_keys_and_ties_go_to_the_lowest(size, changes):
    rng = np.random.default_rng(size)
    choices = [-np.inf, -1e300, -1.0, 0.0, 1e-300, 1.0, heap.ABSENT, *rng.random(size // 4).tolist()]
    keys = rng.choice(choices, size)
    keys[0] = 0.5
    queue = heap.heap_of(keys)
    while keys.min() < heap.ABSENT:
        lowest = keys.argmin()
        assert pop(queue) == lowest
        keys[lowest] = heap.ABSENT
        present = np.flatnonzero(keys < heap.ABSENT)
        for node in rng.choice(present, changes * (len(present) > 0)).tolist():
            keys[node] = rng.choice(choices)
            update(queue, node, keys[node])
