"""A checkpoint made ready to run on a device."""

import math
from collections.abc import Sequence

from greedyq.models.checkpoint import Checkpoint
from greedyq.models.compiled import CompiledScorer
from greedyq.models.device import Device, resolve_device
from greedyq.models.greedy import construct
from greedyq.models.scorer import Scorer
from greedyq.problems.process import Process


class Policy:
    def __init__(self, checkpoint: Checkpoint, device: Device = "cpu") -> None:
        self.share = checkpoint.share
        self.scorer: Scorer = CompiledScorer(checkpoint.weights)
        if resolve_device(device) == "cuda":
            from greedyq.models.network import TorchScorer

            self.scorer = TorchScorer(checkpoint.architecture, checkpoint.weights, "cuda")

    def construct(self, processes: Sequence[Process], deadline: float = math.inf) -> bool:
        """Finish the processes as one batch, and say whether the policy made every choice."""
        return construct(processes, self.scorer, self.share, deadline)
