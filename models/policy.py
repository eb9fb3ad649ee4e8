"""Loads a checkpoint into the backend for a device: numba for the CPU, and PyTorch for CUDA."""

from greedyq.models.backends.compiled.q_network import CompiledScorer
from greedyq.models.checkpoint import Checkpoint
from greedyq.models.device import Device, resolve_device
from greedyq.models.scorer import Scorer


class Policy:
    """A checkpoint's scorer, with the pick rule and the feature version to decode it with."""

    def __init__(self, checkpoint: Checkpoint, device: Device = "cpu") -> None:
        self.name, self.pick_rule, self.device = checkpoint.name, checkpoint.pick_rule, resolve_device(device)
        self.version = checkpoint.architecture.observation_spec.version
        self.relative_cost = checkpoint.architecture.relative_cost
        self.scorer: Scorer = CompiledScorer(checkpoint.weights, checkpoint.architecture.form)
        if self.device == "cuda":
            from greedyq.models.backends.pytorch.oom_fallback import OomFallbackScorer
            from greedyq.models.backends.pytorch.q_network import TorchScorer

            self.scorer = OomFallbackScorer(
                TorchScorer(checkpoint.architecture, checkpoint.weights, "cuda"), self.scorer
            )
