import numpy as np
import pytest

from greedyq.problems.common.edge_rules import _sorted


@pytest.mark.parametrize("bits", [4, 50, 54, 62])
def test_keys_of_any_width_get_the_stable_order(bits):
    rng = np.random.default_rng(bits)
    keys = rng.choice(rng.integers(2**bits, size=40), 1000) + rng.integers(3, size=1000)
    expected = np.argsort(keys, kind="stable")
    order, ordered = _sorted(keys.copy())
    assert (order.tolist(), ordered.tolist()) == (expected.tolist(), keys[expected].tolist())
