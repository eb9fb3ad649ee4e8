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
_EPSILON = 1e-3  # in the environment's unit of reward; keeps the scales that errors are divided by above 0


class Learner:
    """The network being trained, its optimizer, and the target network.

    The target network is an exponential moving average of the trained one. It collects the experience, supplies the
    bootstrap values, and is the network that a checkpoint holds.
    """

    def __init__(self, config: Config, architecture: Architecture, device: str, start: Weights | None = None) -> None:
        torch.manual_seed(config.seed)
        self._config, self._device = config, torch.device(device)
        self._network = QNetwork(architecture).to(self._device)
        if start is not None:
            self._network.restore(start)
        self._optimizer = torch.optim.Adam(self._network.parameters(), betas=(0.9, 0.99), fused=True)
        self.target = CompiledScorer(self._network.export(), architecture.form)

    def step(self, transitions: Sequence[Transition], learning_rate: float) -> float:
        """Take one gradient step, update the target network, and return the loss."""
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
        """The imitation loss, plus two Q-learning losses if the transitions have trials. All do, or none does."""
        batch = collate([transition.state for transition in transitions], self._device, self._network.form)
        values, advantages, error_logits = self._network(batch)
        # Imitation: an action is labelled a mistake unless it agrees with the demonstration. Unlike a return, this
        # gives a target for every action in the state.
        mistaken = self._tensor(~np.concatenate([transition.agreeing for transition in transitions]))
        cross_entropy = binary_cross_entropy_with_logits(error_logits, mistaken, reduction="none")
        imitation = scatter(cross_entropy, batch.action_graph, dim_size=len(transitions), reduce="mean").mean()
        trials = [transition.trial for transition in transitions if transition.trial]
        if not trials:
            return imitation
        counts = np.array([len(transition.state.moves) for transition in transitions])
        actions = np.stack([trial.actions for trial in trials]) + (counts.cumsum() - counts)[:, None]
        chosen = torch.as_tensor(actions, device=self._device)

        # Fit the greedy action's Q-value to its n-step return. Only V gets this gradient, because adding a constant
        # to A does not change Q.
        best = scatter(advantages.detach(), batch.action_graph, dim_size=len(trials), reduce="max")
        q_values = values + advantages[chosen[:, 0]].detach() - best
        value_scale = scatter(batch.node_scale**2, batch.node_graph, dim_size=len(trials)).sqrt() + _EPSILON
        n_step = _huber((q_values - self._tensor([trial.n_step_return for trial in trials])) / value_scale)

        # Fit the differences between the tried actions' advantages to the differences between their returns. V's
        # error grows with the graph's size, and is far larger than those differences. The returns from one state share
        # that error, so centring removes it. V does not capture the cost that `action_penalty` represents, so the
        # returns do not include it, and it is taken out of the advantages here.
        errors = (advantages + batch.action_penalty)[chosen] - self._tensor(
            [trial.returns - trial.returns[0] for trial in trials]
        )
        scale = batch.action_scale[chosen]
        inverse_scale = 2 / (scale + scale.median(dim=1, keepdim=True).values + _EPSILON)
        center = (errors * inverse_scale**2).sum(1, keepdim=True) / (inverse_scale**2).sum(1, keepdim=True)
        return imitation + (n_step + _huber((errors - center) * inverse_scale)) / self._config.imitation

    def _tensor(self, values: object) -> torch.Tensor:
        return torch.as_tensor(np.array(values, np.float32), device=self._device)

    def state(self) -> Weights:
        """Return both networks and Adam's state as named arrays, for a snapshot. The keys are stored names."""
        arrays = {f"target/{name}": array for name, array in self.target.weights.items()}
        arrays |= {f"trained/{name}": array for name, array in self._network.export().items()}
        for name, parameter in self._network.p.items():
            arrays |= {f"{key}/{name}": value.cpu().numpy() for key, value in self._optimizer.state[parameter].items()}
        return arrays

    def restore(self, arrays: Weights) -> None:
        """Load the arrays that `state` returned."""
        names = list(self._network.p)
        self._network.restore({name: arrays[f"trained/{name}"] for name in names})
        self.target = CompiledScorer({name: arrays[f"target/{name}"] for name in names}, self._network.form)
        for name, parameter in self._network.p.items():
            # The value head gets no gradient during the warm start, so Adam may have no state for it yet.
            moments = ("step", "exp_avg", "exp_avg_sq") if f"step/{name}" in arrays else ()
            self._optimizer.state[parameter] = {key: self._tensor(arrays[f"{key}/{name}"]) for key in moments}


def _huber(errors: torch.Tensor) -> torch.Tensor:
    return huber_loss(errors, torch.zeros_like(errors), delta=_HUBER_DELTA)
