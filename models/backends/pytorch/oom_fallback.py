"""A wrapper that lets a GPU scorer recover from running out of memory."""

import logging
from collections.abc import Sequence

import torch

from greedyq.models.scorer import Scorer, Scores
from greedyq.problems.environment import Observation

logger = logging.getLogger(__name__)


class OomFallbackScorer:
    """Splits a batch in half when it does not fit on the GPU. A single graph that does not fit goes to `fallback`."""

    def __init__(self, scorer: Scorer, fallback: Scorer) -> None:
        self._scorer, self._fallback = scorer, fallback

    def __call__(self, observations: Sequence[Observation]) -> list[Scores]:
        try:
            return self._scorer(observations)
        except torch.OutOfMemoryError:
            pass  # retry outside this block, because the exception's traceback keeps the tensors alive
        torch.cuda.empty_cache()
        if half := len(observations) // 2:
            return self(observations[:half]) + self(observations[half:])
        logger.warning(
            "the GPU is out of memory, so the CPU scores a graph of %d nodes", len(observations[0].node_scale)
        )
        return [scores._replace(fell_back=True) for scores in self._fallback(observations)]
