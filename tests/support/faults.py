"""Functions that hang or die in a child process."""

import os
import time

from greedyq.solvers.common import greedy

HANGS = 11
DIES = 13


def hang(*_):
    time.sleep(1000)


def die(*_):
    os._exit(1)


def warm_up():
    """Makes `greedy` run until it is stopped on a graph of one size, and die on one of another."""
    solve = greedy.solve

    def faulty(context):
        if context.instance.size == DIES:
            die()
        while context.instance.size == HANGS and not context.callback.stopped():
            time.sleep(0.01)
        return solve(context)

    greedy.solve = faulty
    return "cpu"
