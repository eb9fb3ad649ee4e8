"""The Q-network's dimensions and parameter shapes. Weights are NumPy arrays, so this needs no torch."""

from dataclasses import dataclass
from typing import Literal, get_args

from greedyq.problems.environment import ObservationSpec
from greedyq.problems.kernels.arrays import Features
from greedyq.problems.kernels.simd import TILE_WIDTH

Weights = dict[str, Features]  # by the names in `Architecture.shapes`
Form = Literal["mean_field", "belief_propagation"]  # the two variants of structure2vec

# The cost of a forward pass, as rounds * width^2, for the largest shipped network: 7 rounds of width 32.
_REFERENCE_COST = 7168
_BELIEF_PROPAGATION_SLOWDOWN = 8  # the estimated time of a belief-propagation pass, in mean-field passes


@dataclass(frozen=True)
class Architecture:
    observation_spec: ObservationSpec
    width: int  # floats in a node's embedding
    rounds: int  # rounds of message passing
    form: Form = "mean_field"

    def __post_init__(self) -> None:
        if self.width < TILE_WIDTH or self.width % TILE_WIDTH:
            raise ValueError(f"width must be a multiple of {TILE_WIDTH}, not {self.width}")
        if self.form not in get_args(Form):
            raise ValueError(f"form must be {' or '.join(get_args(Form))}")

    @property
    def relative_cost(self) -> float:
        """The factor, at least 1, by which to multiply `TimeEstimate.policy_pass` for this network.

        That estimate assumes the largest shipped network.
        """
        slowdown = 1 if self.form == "mean_field" else _BELIEF_PROPAGATION_SLOWDOWN
        return max(1.0, self.rounds * self.width**2 / _REFERENCE_COST) * slowdown

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Every parameter's shape, by the name that checkpoints store. A matrix is [inputs, outputs]."""
        width, rounds, observation_spec = self.width, self.rounds, self.observation_spec
        return {
            "embed": (observation_spec.node_features, width),
            "embed_bias": (width,),
            "mix": (rounds, (1 + observation_spec.channels) * width, width),
            "mix_bias": (rounds, width),
            "value_hidden": (width, width),
            "value_bias": (width,),
            "value_out": (width,),
            "action_node": (width, width),
            "action_hidden": (observation_spec.action_features, width),
            "action_bias": (width,),
            "action_out": (width,),
        }
