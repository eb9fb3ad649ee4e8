"""Finds the kernels that the warm-up misses. It runs in a fresh process, which can import `support` but no test."""

import sys

from numba.core.dispatcher import Dispatcher

from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.warm import warm_up_problem
from support.instances import unseen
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
