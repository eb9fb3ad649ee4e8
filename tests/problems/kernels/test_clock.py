import time

import numba

from greedyq.problems.kernels.clock import now, stopped_clock


def test_kernels_read_the_same_clock_as_python():
    read = numba.njit(nogil=True)(lambda: now())
    read()
    before, inside, after = now(), read(), now()
    assert before - 1e-6 <= inside <= after + 1e-6


def test_the_clock_stands_still_while_code_loads_and_goes_on_from_there():
    read = numba.njit(nogil=True)(lambda: now())
    with stopped_clock():
        stopped = now()
        with stopped_clock():
            read()
        assert now() == read() == stopped
        lag = time.perf_counter() - stopped
    assert stopped < now() <= time.perf_counter() - lag
