import numpy as np
import pytest
import torch
from scipy import stats

from greedyq.prediction.temporal import waits
from greedyq.prediction.temporal.comparison import Method, rank_figures
from greedyq.prediction.temporal.history import Clock, History


def mean_ranks(relational, scores):
    """Node 0 has the targets 1 and 3 at time 1, and node 2 has the target 5. The first of these is asked."""
    history = History(Clock(1, 1), relational)
    history.replace_from(0, np.int32([[0, 0, 5], [0, 0, 1], [0, 0, 3], [2, 0, 5]]), np.array([0.0, 1, 1, 1]))
    method = Method("fixed", lambda described: np.array([scores], float))
    return rank_figures(history, np.int32([2]), np.int32([1, 3, 5, 7, 9]), [method])["fixed"]["mean rank"]


@pytest.mark.parametrize("score", [0, np.nan])
def test_a_constant_score_gets_the_middle_rank(score):
    assert mean_ranks(False, [score] * 5) == 3
    assert mean_ranks(True, [score] * 5) == 2.5


def test_only_the_same_querys_answers_at_the_same_time_are_filtered_and_only_for_facts():
    assert mean_ranks(True, [1, 9, 9, 1, 0]) == 2.5
    assert mean_ranks(False, [1, 9, 9, 1, 0]) == 3.5


def test_the_rayleigh_loss_and_median_are_scipys():
    alpha, wait = 0.3, 2.5
    distribution = stats.rayleigh(scale=alpha**-0.5)
    loss = waits.rayleigh_loss(torch.tensor([alpha]).log(), torch.tensor([wait]).log())
    assert float(loss) == pytest.approx(-distribution.logpdf(wait))
    assert np.exp(waits.rayleigh_median(np.log([alpha]))) == pytest.approx(distribution.median())


def test_half_of_a_mixture_lies_below_its_median():
    outputs = np.random.default_rng(0).normal(0, 2, (20, 18))
    logits, means, spreads = np.split(outputs, 3, axis=1)
    below = stats.norm.cdf(waits.mixture_median(outputs)[:, None], means, 0.1 + np.log1p(np.exp(spreads)))
    assert np.average(below, axis=1, weights=np.exp(logits)) == pytest.approx(0.5, abs=1e-3)
