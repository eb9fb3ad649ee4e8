"""The gradient step of n-step Q-learning."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, huber_loss
from torch_geometric.utils import scatter

from greedyq.models.architecture import Architecture, Weights
from greedyq.models.backends.compiled.q_network import CompiledScorer
from greedyq.models.backends.pytorch.batch import collate
from greedyq.models.backends.pytorch.q_network import QNetwork
from greedyq.models.training.config import Config
from greedyq.models.training.experience import Transition

_HUBER_DELTA = 2.0
_NEGLIGIBLE = 1e-3  # in a process's unit of reward


class Learner:
    """A network in training, and its target network: a running average that acts, bootstraps and is kept."""

    def __init__(self, config: Config, architecture: Architecture, device: str, start: Weights | None = None) -> None:
        torch.manual_seed(config.seed)
        self._config, self._device = config, torch.device(device)
        self._network = QNetwork(architecture).to(self._device)
        if start is not None:
            self._network.restore(start)
        self._optimizer = torch.optim.Adam(self._network.parameters(), betas=(0.9, 0.99), fused=True)
        self.target = CompiledScorer(self._network.export(), architecture.form)

    def step(self, transitions: Sequence[Transition], learning_rate: float) -> float:
        loss = self._loss(transitions)
        self._optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
        self._optimizer.param_groups[0]["lr"] = learning_rate
        self._optimizer.step()
        for name, array in self._network.export().items():
            self.target.weights[name] += self._config.target_rate * (array - self.target.weights[name])
        return loss.item()

    def _loss(self, transitions: Sequence[Transition]) -> torch.Tensor:
        batch = collate([transition.state for transition in transitions], self._device, self._network.form)
        values, advantages, error_logits = self._network(batch)
        # An action that the demonstration bears out has no regret. This speaks of every action at once.
        mistaken = self._tensor(~np.concatenate([transition.agreeing for transition in transitions]))
        surprise = binary_cross_entropy_with_logits(error_logits, mistaken, reduction="none")
        imitation = scatter(surprise, batch.action_graph, dim_size=len(transitions), reduce="mean").mean()
        trials = [transition.trial for transition in transitions if transition.trial]
        if not trials:
            return imitation
        counts = np.array([len(transition.state.moves) for transition in transitions])
        actions = np.stack([trial.actions for trial in trials]) + (counts.cumsum() - counts)[:, None]
        chosen = torch.as_tensor(actions, device=self._device)

        # The greedy action's Q-value against its n-step return. Only V answers for this error, as the level
        # of A is arbitrary.
        best = scatter(advantages.detach(), batch.action_graph, dim_size=len(trials), reduce="max")
        q_values = values + advantages[chosen[:, 0]].detach() - best
        spread = scatter(batch.node_scale**2, batch.node_graph, dim_size=len(trials)).sqrt() + _NEGLIGIBLE
        n_step = _huber((q_values - self._tensor([trial.n_step_return for trial in trials])) / spread)

        # Rivals' Q-values against each other. V errs in proportion to the graph's size, and a choice turns on
        # far smaller differences. The rivals' returns share that error, so centring them removes it.
        # V cannot see what a toll stands for, so the returns lack it.
        errors = (advantages + batch.action_penalty)[chosen] - self._tensor(
            [trial.returns - trial.returns[0] for trial in trials]
        )
        scale = batch.action_scale[chosen]
        trust = 2 / (scale + scale.median(dim=1, keepdim=True).values + _NEGLIGIBLE)
        center = (errors * trust**2).sum(1, keepdim=True) / (trust**2).sum(1, keepdim=True)
        return imitation + (n_step + _huber((errors - center) * trust)) / self._config.imitation

    def _tensor(self, values: object) -> torch.Tensor:
        return torch.as_tensor(np.array(values, np.float32), device=self._device)

    def state(self) -> Weights:
        """Both networks and the optimizer's moments, as flat arrays."""
        arrays = {f"target/{name}": array for name, array in self.target.weights.items()}
        arrays |= {f"trained/{name}": array for name, array in self._network.export().items()}
        for name, parameter in self._network.p.items():
            arrays |= {f"{key}/{name}": value.cpu().numpy() for key, value in self._optimizer.state[parameter].items()}
        return arrays

    def restore(self, arrays: Weights) -> None:
        names = list(self._network.p)
        self._network.restore({name: arrays[f"trained/{name}"] for name in names})
        self.target = CompiledScorer({name: arrays[f"target/{name}"] for name in names}, self._network.form)
        for name, parameter in self._network.p.items():
            moments = ("step", "exp_avg", "exp_avg_sq") if f"step/{name}" in arrays else ()  # V has none at first
            self._optimizer.state[parameter] = {key: self._tensor(arrays[f"{key}/{name}"]) for key in moments}


def _huber(errors: torch.Tensor) -> torch.Tensor:
    return huber_loss(errors, torch.zeros_like(errors), delta=_HUBER_DELTA)
