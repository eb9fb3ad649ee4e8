from dataclasses import replace

import numpy as np
import pytest

from greedyq.models.architecture import Architecture
from greedyq.models.training.learner import Learner
from greedyq.problems.registry import TRAINED
from greedyq.solvers.training.teacher import teacher_for
from support.training import SMALL, transitions


@pytest.mark.parametrize("trials", [True, False])
def test_a_restored_learner_takes_the_same_next_step(trials):
    architecture = Architecture(TRAINED["max_cut"].environment.observation_specs[-1], 16, 2)
    first, second = Learner(SMALL, architecture, "cpu"), Learner(replace(SMALL, seed=1), architecture, "cpu")
    batch = transitions(SMALL, first.target, 8, trials=trials)
    first.step(batch, 0.01)
    second.restore(first.state())
    assert first.step(batch, 0.01) == second.step(batch, 0.01)
    np.testing.assert_equal(first.state(), second.state())


@pytest.mark.parametrize("problem", TRAINED)
@pytest.mark.parametrize(("form", "imitation"), [("mean_field", 1e-3), ("belief_propagation", 1e3)])
def test_gradient_steps_fit_the_returns_and_the_demonstrations(problem, form, imitation):
    config = replace(SMALL, problem=problem, imitation=imitation)
    learner = Learner(config, Architecture(TRAINED[problem].environment.observation_specs[-1], 16, 2, form), "cpu")
    batch = transitions(config, learner.target, 16, teacher_for(TRAINED[problem]))
    losses = [learner.step(batch, 0.01) for _ in range(80)]
    assert losses[-1] < 0.8 * losses[0]
