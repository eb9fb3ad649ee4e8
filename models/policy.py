"""A checkpoint made ready to run on a device."""

from greedyq.models.checkpoint import Checkpoint
from greedyq.models.compiled import CompiledScorer
from greedyq.models.device import Device, resolve_device
from greedyq.models.scorer import Scorer


class Policy:
    def __init__(self, checkpoint: Checkpoint, device: Device = "cpu") -> None:
        self.name, self.stride, self.device = checkpoint.name, checkpoint.stride, resolve_device(device)
        self.version, self.slowness = checkpoint.architecture.signature.version, checkpoint.architecture.slowness
        self.scorer: Scorer = CompiledScorer(checkpoint.weights, checkpoint.architecture.form)
        if self.device == "cuda":
            from greedyq.models.network import TorchScorer
            from greedyq.models.spilling import SpillingScorer

            self.scorer = SpillingScorer(TorchScorer(checkpoint.architecture, checkpoint.weights, "cuda"), self.scorer)
