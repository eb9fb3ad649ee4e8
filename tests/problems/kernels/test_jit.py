"""The decorators rely on private parts of numba. These tests fail if a new numba drops or ignores one."""

import numba
import numpy as np
import pytest

from greedyq.problems.kernels.jit import helper, inner, kernel


def test_a_kernel_can_call_an_inner_helper():
    double = inner(lambda values, at: 2 * values[at])
    assert numba.njit(lambda values: double(values, 1))(np.array([3.0, 4.0])) == 8


def test_an_inner_helper_has_no_reference_counting_and_so_cannot_allocate():
    allocate = inner(lambda size: len(np.zeros(size)))
    with pytest.raises(numba.NumbaError, match="NRT"):
        numba.njit(lambda size: allocate(size))(3)


@helper
def countdown(start):
    if start < 0:
        raise ValueError("no negative start")
    return np.cumsum(np.ones(start, np.int16))[::-1]


@kernel
def three_countdowns(start):
    return countdown(2), countdown(start), countdown(1)


@pytest.fixture
def uncached(monkeypatch):
    monkeypatch.setattr(three_countdowns._cache, "_load", lambda *_: None)
    return three_countdowns


def test_a_helper_is_compiled_once_for_every_constant(uncached):
    assert [one.tolist() for one in uncached(3)] == [[2, 1], [3, 2, 1], [1]]
    assert countdown.signatures == [(numba.int64,)]


def test_python_can_call_a_helper_that_a_kernel_has_compiled(uncached):
    uncached(3)
    assert countdown(2).tolist() == [2, 1]


def test_a_helpers_error_reaches_python(uncached):
    with pytest.raises(ValueError, match="no negative start"):
        uncached(-1)


def test_a_users_own_numba_code_can_use_what_a_kernel_compiled_first(uncached):
    uncached(3)
    count = numba.njit(lambda size: np.cumsum(np.ones(size, np.int16)))
    twice = numba.njit(lambda size: 2 * count(size))
    assert twice(3).tolist() == [2, 4, 6]
    assert count(2).tolist() == [1, 2]  # which numba compiled for `twice`, and Python can still call
