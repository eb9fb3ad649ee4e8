"""Batched inference as a GPU worker runs it, here on torch's CPU device."""

import numpy as np
import pytest
import torch

from greedyq.models.backends.compiled.q_network import CompiledScorer
from greedyq.models.backends.pytorch.oom_fallback import OomFallbackScorer
from greedyq.models.backends.pytorch.q_network import TorchScorer
from greedyq.models.checkpoint import shipped
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Options, SolverContext
from greedyq.solvers.common.learned import decode
from support.problems import every_problem

COVER = PROBLEMS["vertex_cover"]


def contexts_of(problem, sizes, limit=600):
    rng = np.random.default_rng(0)
    return [SolverContext(problem, problem.classic(rng, size), Options(limit)) for size in sizes]


def objectives(contexts, answers):
    return np.array(
        [context.problem.objective(context.instance, a.solution) for context, a in zip(contexts, answers, strict=True)]
    )


@every_problem
def test_batched_jobs_get_answers_as_good_as_unbatched_ones(problem):
    model, contexts = shipped(problem.name), contexts_of(problem, [10, 60, 25, 90, 40, 70])
    together = decode(contexts, TorchScorer(model.architecture, model.weights, "cpu"), model.pick_rule)
    alone = [
        decode([context], CompiledScorer(model.weights, model.architecture.form), model.pick_rule)[0]
        for context in contexts
    ]
    assert np.mean(objectives(contexts, together) / objectives(contexts, alone)) == pytest.approx(1, abs=0.005)
    assert contexts[0].started + together[0].seconds < contexts[3].started + together[3].seconds


def test_each_job_of_a_batch_keeps_its_own_deadline():
    model, contexts = shipped(COVER.name), contexts_of(COVER, [80]) + contexts_of(COVER, [80], limit=1e-9)
    answers = decode(contexts, CompiledScorer(model.weights, model.architecture.form), model.pick_rule)
    assert [answer.cut_short for answer in answers] == [False, True]
    assert objectives(contexts, answers).max() < 80


def test_out_of_memory_splits_the_batch_and_then_falls_back_and_says_so():
    model, contexts, batches = shipped(COVER.name), contexts_of(COVER, [40, 300, 40, 40]), []
    scorer, fallback = (
        TorchScorer(model.architecture, model.weights, "cpu"),
        CompiledScorer(model.weights, model.architecture.form),
    )

    def small_gpu(observations):
        if sum(len(state.node_scale) for state in observations) > 100:
            raise torch.OutOfMemoryError
        batches.append(len(observations))
        return scorer(observations)

    answers = decode(contexts, OomFallbackScorer(small_gpu, fallback), model.pick_rule)
    assert batches[:2] == [1, 2]
    assert ["fallback" in answer.settings for answer in answers] == [False, True, False, False]
    assert objectives(contexts, answers) == pytest.approx(
        objectives(contexts, decode(contexts, fallback, model.pick_rule)), abs=1
    )
