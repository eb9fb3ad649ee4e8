"""The compiled and PyTorch backends compute the same network."""

import numpy as np
import pytest
import torch

from greedyq.models.architecture import Architecture
from greedyq.models.backends.compiled.q_network import CompiledScorer
from greedyq.models.backends.pytorch.q_network import TorchScorer
from greedyq.models.checkpoint import shipped
from greedyq.models.decoding import PickRule, passes
from support.instances import unseen
from support.problems import every_problem

DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]


@every_problem
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("form", [None, "mean_field", "belief_propagation"])
def test_both_scorers_give_the_same_q_values_along_one_trajectory(problem, device, form):
    architecture, weights = shipped(problem.name).architecture, shipped(problem.name).weights
    if form:
        architecture, rng = (
            Architecture(problem.environment.observation_specs[-1], 48, 3, form),
            np.random.default_rng(0),
        )
        weights = {name: rng.normal(0, 0.1, shape).astype("f4") for name, shape in architecture.shapes().items()}
    batched = TorchScorer(architecture, weights, device)
    for decisions in passes(
        [problem.environment(instance) for instance in unseen(problem, 70)],
        CompiledScorer(weights, architecture.form),
        PickRule(0.1),
    ):
        for decision, scores in zip(decisions, batched([decision.observation for decision in decisions]), strict=True):
            np.testing.assert_allclose(scores.advantages, decision.scores.advantages, rtol=1e-3, atol=1e-6)
            np.testing.assert_allclose(scores.q_values, decision.scores.q_values, rtol=1e-4, atol=1e-3)
