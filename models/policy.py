"""A checkpoint made ready to run on a device."""

from collections.abc import Sequence

from greedyq.models.checkpoint import Checkpoint
from greedyq.models.compiled import CompiledScorer
from greedyq.models.device import Device, resolve_device
from greedyq.models.greedy import construct
from greedyq.models.scorer import Scorer
from greedyq.problems.process import Process


class Policy:
    def __init__(self, checkpoint: Checkpoint, device: Device = "cpu") -> None:
        self.name, self.share, self.device = checkpoint.name, checkpoint.share, resolve_device(device)
        self.scorer: Scorer = CompiledScorer(checkpoint.weights)
        if self.device == "cuda":
            from greedyq.models.network import TorchScorer
            from greedyq.models.spilling import SpillingScorer

            self.scorer = SpillingScorer(TorchScorer(checkpoint.architecture, checkpoint.weights, "cuda"), self.scorer)

    def construct(self, processes: Sequence[Process]) -> None:
        """Finish the processes as one batch."""
        construct(processes, self.scorer, self.share)
