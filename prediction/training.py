"""The training loop of every task: gradient steps within a time limit, with early stopping on validation."""

import math
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass
from itertools import filterfalse
from typing import NamedTuple

import torch
from torch import Tensor
from tqdm import tqdm

from greedyq.models.files import Arrays
from greedyq.prediction.run import TrainingRun

_WARM_UP_STEPS = 50
_MUON_RATE_FACTOR = 0.5
# The clock steers the learning rate only once it is this far ahead of the steps, as a share of the run.
# So a run that has time for all of its epochs depends on its seed alone.
_CLOCK_LEAD = 0.1


@dataclass(frozen=True)
class Schedule:
    """The learning rate rises for 50 steps, and then falls linearly to 0 at the last epoch or the time limit."""

    steps_per_epoch: int  # between two validations
    epochs: int  # at most; `TrainingRun.epochs` replaces it
    patience: int  # after this many epochs with no better validation, the rate falls to 0 in half as many more
    learning_rate: float = 3e-3
    weight_decay: float = 0.0
    max_gradient_norm: float = 1.0
    muon: bool = False  # whether Muon (Jordan et al., 2024) trains the weight matrices, leaving the rest to AdamW


class Outcome(NamedTuple):
    error: float  # the lowest validation error
    epochs: int
    seconds: float


def train(
    network: torch.nn.Module,
    losses: Callable[[], Iterable[Tensor]],
    validation_error: Callable[[], float],
    schedule: Schedule,
    run: TrainingRun,
    label: str,
) -> Outcome:
    """Train `network` in all the time that `run` has left, and leave it in eval mode with its best epoch's weights.

    `losses` yields the loss of each batch of one epoch, and a gradient step follows each. Lower is better for
    `validation_error`, which runs without gradients. At least one step is taken, however short the time.
    """
    run = run.part(1.0)
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizers = _optimizers(parameters, schedule)
    steps = schedule.steps_per_epoch * (run.epochs or schedule.epochs)
    warm_up, cool_down = min(_WARM_UP_STEPS, steps / 10), schedule.steps_per_epoch * math.ceil(schedule.patience / 2)
    step, epoch, done, last_step, validation_seconds = 0, 0, 0.0, math.inf, 0.0
    best_error, best_epoch, best_weights = math.inf, 0, None
    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
    with tqdm(desc=label, total=1.0, disable=not run.progress, bar_format=layout) as bar:
        while done < 1:
            network.train()
            for loss in losses():
                step += 1
                factor = min(1, step / warm_up) * (1 - done) * min(1, (last_step - step + 1) / cool_down)
                network.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(parameters, schedule.max_gradient_norm, foreach=True)
                for optimizer in optimizers:
                    optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * factor
                    optimizer.step()
                time_used = (run.elapsed + validation_seconds) / max(60 * run.minutes, 1e-9)
                done = min(1.0, max(done, step / steps, (time_used - _CLOCK_LEAD) / (1 - _CLOCK_LEAD)))
                done = 1.0 if step >= last_step else done
                bar.update(done - bar.n)
                if done == 1:
                    break
            if not step:
                raise ValueError("an epoch must have at least one batch")
            epoch, began = epoch + 1, run.elapsed
            network.eval()
            with torch.no_grad():
                error = validation_error()
            validation_seconds = run.elapsed - began
            if error < best_error:
                best_error, best_epoch, best_weights = error, epoch, deepcopy(network.state_dict())
            elif epoch - best_epoch >= schedule.patience:
                last_step = min(last_step, step + cool_down)
            bar.set_postfix_str(f"epoch {epoch}, best validation error {best_error:.4g}", refresh=False)
    if best_weights is not None:
        network.load_state_dict(best_weights)
    return Outcome(best_error, epoch, run.elapsed)


def _optimizers(parameters: list[torch.nn.Parameter], schedule: Schedule) -> list[torch.optim.Optimizer]:
    def for_muon(parameter: Tensor) -> bool:
        return schedule.muon and parameter.ndim == 2 and min(parameter.shape) > 1

    rate, decay, matrices = schedule.learning_rate, schedule.weight_decay, list(filter(for_muon, parameters))
    adam = torch.optim.AdamW(list(filterfalse(for_muon, parameters)), rate, weight_decay=decay, fused=True)
    if not matrices:
        return [adam]
    return [adam, torch.optim.Muon(matrices, _MUON_RATE_FACTOR * rate, decay, adjust_lr_fn="match_rms_adamw")]


def count_parameters(network: torch.nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def export_weights(network: torch.nn.Module, prefix: str) -> Arrays:
    """Return the network's parameters and buffers as arrays for a model's file, each named `prefix.NAME`."""
    return {f"{prefix}.{name}": tensor.detach().cpu().numpy() for name, tensor in network.state_dict().items()}


def restore_weights(network: torch.nn.Module, arrays: Arrays, prefix: str) -> None:
    """Load what `export_weights` returned, and put the network in eval mode."""
    network.load_state_dict({name: torch.tensor(arrays[f"{prefix}.{name}"]) for name in network.state_dict()})
    network.eval()
