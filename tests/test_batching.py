"""What a GPU worker does, on torch's CPU device."""

import numpy as np
import pytest
import torch

from greedyq.models.backends.compiled.q_network import CompiledScorer
from greedyq.models.backends.pytorch.oom_fallback import SpillingScorer
from greedyq.models.backends.pytorch.q_network import TorchScorer
from greedyq.models.checkpoint import shipped
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.base import Options, Task
from greedyq.solvers.common.learned import follow

COVER = PROBLEMS["vertex_cover"]


def tasks_of(problem, sizes, limit=600):
    rng = np.random.default_rng(0)
    return [Task(problem, problem.classic(rng, size), Options(limit)) for size in sizes]


def objectives(tasks, answers):
    return np.array([task.problem.objective(task.instance, a.solution) for task, a in zip(tasks, answers, strict=True)])


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=list(PROBLEMS))
def test_a_batch_is_as_good_as_its_jobs_alone(problem):
    model, tasks = shipped(problem.name), tasks_of(problem, [10, 60, 25, 90, 40, 70])
    together = follow(tasks, TorchScorer(model.architecture, model.weights, "cpu"), model.stride)
    alone = [follow([task], CompiledScorer(model.weights, model.architecture.form), model.stride)[0] for task in tasks]
    assert np.mean(objectives(tasks, together) / objectives(tasks, alone)) == pytest.approx(1, abs=0.005)
    assert tasks[0].started + together[0].seconds < tasks[3].started + together[3].seconds


def test_each_job_of_a_batch_keeps_its_own_deadline():
    model, tasks = shipped(COVER.name), tasks_of(COVER, [80]) + tasks_of(COVER, [80], limit=1e-9)
    answers = follow(tasks, CompiledScorer(model.weights, model.architecture.form), model.stride)
    assert [answer.cut_short for answer in answers] == [False, True]
    assert objectives(tasks, answers).max() < 80


def test_out_of_memory_splits_the_batch_and_then_falls_back_and_says_so():
    model, tasks, batches = shipped(COVER.name), tasks_of(COVER, [40, 300, 40, 40]), []
    scorer, spare = (
        TorchScorer(model.architecture, model.weights, "cpu"),
        CompiledScorer(model.weights, model.architecture.form),
    )

    def cramped(observations):
        if sum(len(state.node_scale) for state in observations) > 100:
            raise torch.OutOfMemoryError
        batches.append(len(observations))
        return scorer(observations)

    answers = follow(tasks, SpillingScorer(cramped, spare), model.stride)
    assert batches[:2] == [1, 2]
    assert ["fallback" in answer.settings for answer in answers] == [False, True, False, False]
    assert objectives(tasks, answers) == pytest.approx(objectives(tasks, follow(tasks, spare, model.stride)), abs=1)
