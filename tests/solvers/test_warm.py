"""The warm-up must reach every kernel, or the first job to need one would spend its time limit on compiling."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest
from numba.core.dispatcher import Dispatcher

from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.warm import warm_up_problem
from support.instances import unseen
from support.problems import every_problem
from support.solvers import run_search


def loaded_kernels():
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("greedyq.")]
    kernels = {value for module in modules for value in list(vars(module).values()) if isinstance(value, Dispatcher)}
    return {f"{kernel.__name__}{signature}" for kernel in kernels for signature in kernel.signatures}


def kernels_loaded_late(name):
    problem = PROBLEMS[name]
    warm_up_problem(problem, ["greedy_search"], "cpu")
    before = loaded_kernels()
    for instance in unseen(problem, 600):
        for work, threads in ((50, 1), (30_000, 1), (30_000, 2)):
            run_search(problem, instance, "greedy_search", work, threads=threads)
    return loaded_kernels() - before


@pytest.mark.slow
@every_problem
def test_a_search_loads_no_kernel_after_the_warm_up(problem):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        assert fresh.submit(kernels_loaded_late, problem.name).result() == set()
