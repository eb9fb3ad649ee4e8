"""A GPU scorer that outlasts running out of memory."""

import logging
from collections.abc import Sequence

import torch

from greedyq.models.scorer import Scorer, Scores
from greedyq.problems.environment import Observation

logger = logging.getLogger("greedyq.models.spilling")  # a released name: operators filter by it


class OomFallbackScorer:
    """Halves a batch that does not fit, and gives `spare` a single graph that does not."""

    def __init__(self, scorer: Scorer, spare: Scorer) -> None:
        self._scorer, self._spare = scorer, spare

    def __call__(self, observations: Sequence[Observation]) -> list[Scores]:
        try:
            return self._scorer(observations)
        except torch.OutOfMemoryError:
            pass  # the tensors are freed only once the exception is
        torch.cuda.empty_cache()
        if half := len(observations) // 2:
            return self(observations[:half]) + self(observations[half:])
        logger.warning(
            "the GPU is out of memory, so the CPU scores a graph of %d nodes", len(observations[0].node_scale)
        )
        return [scores._replace(fell_back=True) for scores in self._spare(observations)]
