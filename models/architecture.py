"""The Q-network's size and parameters, as plain arrays that need no torch."""

from dataclasses import dataclass
from typing import Literal, get_args

from greedyq.problems.environment import ObservationSpec
from greedyq.problems.kernels.arrays import Features
from greedyq.problems.kernels.simd import TILE_WIDTH

Weights = dict[str, Features]
Form = Literal["mean_field", "belief_propagation"]  # of structure2vec


@dataclass(frozen=True)
class Architecture:
    observation_spec: ObservationSpec
    width: int
    rounds: int
    form: Form = "mean_field"

    def __post_init__(self) -> None:
        if self.width < TILE_WIDTH or self.width % TILE_WIDTH:
            raise ValueError(f"width must be a multiple of {TILE_WIDTH}, not {self.width}")
        if self.form not in get_args(Form):
            raise ValueError(f"form must be {' or '.join(get_args(Form))}")

    @property
    def relative_cost(self) -> float:
        """Of a pass, against the largest shipped network, which a problem's `time_estimate` allows for."""
        return max(1.0, self.rounds * self.width**2 / 7168) * (1 if self.form == "mean_field" else 8)

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Every parameter's name and shape. A matrix is [inputs, outputs]."""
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
