import numba

from greedyq.problems.kernels.clock import now


def test_kernels_read_the_same_clock_as_python():
    read = numba.njit(nogil=True)(lambda: now())
    read()
    before, inside, after = now(), read(), now()
    assert before - 1e-6 <= inside <= after + 1e-6
