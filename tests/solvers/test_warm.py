"""The warm-up must reach every kernel, or the first job to need one would spend its time limit on compiling."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest

from support.problems import every_problem
from support.warm import kernels_loaded_late


@pytest.mark.slow
@every_problem
def test_a_search_loads_no_kernel_after_the_warm_up(problem):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        assert fresh.submit(kernels_loaded_late, problem.name).result() == set()
