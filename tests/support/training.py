"""A training configuration that runs in seconds, and helpers to drive it."""

from itertools import islice

import numpy as np

from greedyq.models.training.config import Config
from greedyq.models.training.experience import experience
from greedyq.models.training.learner import Learner
from greedyq.problems.registry import PROBLEMS

SMALL = Config(
    "max_cut",
    steps=30,
    epoch=10,
    width=16,
    rounds=2,
    smallest=15,
    largest=25,
    warm_start=0.3,
    replay=80,
    batch=8,
    validation_sizes=(20,),
)


def identity_teacher(instance, solution, work, seed):
    return solution


def transitions(config, scorer, count, teacher=identity_teacher, trials=True):
    rng, problem = np.random.default_rng(0), PROBLEMS[config.problem]
    instances = iter(lambda: problem.classic(rng, 25), None)
    return list(islice(experience(config, instances, teacher, scorer, rng, trials), count))


def stopping_after(steps):
    """A replacement for `Learner.step` that raises KeyboardInterrupt after `steps` calls."""
    real, calls = Learner.step, iter(range(steps))

    def step(*arguments):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return real(*arguments)

    return step
