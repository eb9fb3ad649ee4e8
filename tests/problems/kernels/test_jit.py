"""`inner` relies on a private option of numba. These tests fail if a new numba drops or ignores it."""

import numba
import numpy as np
import pytest

from greedyq.problems.kernels.jit import inner


def test_a_kernel_can_call_an_inner_helper():
    double = inner(lambda values, at: 2 * values[at])
    assert numba.njit(lambda values: double(values, 1))(np.array([3.0, 4.0])) == 8


def test_an_inner_helper_has_no_reference_counting_and_so_cannot_allocate():
    allocate = inner(lambda size: len(np.zeros(size)))
    with pytest.raises(numba.NumbaError, match="NRT"):
        numba.njit(lambda size: allocate(size))(3)
