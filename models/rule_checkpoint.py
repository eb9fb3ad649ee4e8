"""A trained update rule for `learned_search`: its weights and its card. It is stored as a Q-network's checkpoint is."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from greedyq.models import checkpoint
from greedyq.models.files import CheckpointError, parse_arrays, write_arrays
from greedyq.models.update_rule import FEATURE_VERSION, FEATURES, LEARNED, LONG_RUN_FEATURES, NODE_WEIGHTS, UpdateRule
from greedyq.problems.registry import PROBLEMS

KIND = "search"  # the card's `kind`. A Q-network's card has none.

_FEATURE_COUNTS = {1: len(FEATURES) - LONG_RUN_FEATURES, FEATURE_VERSION: len(FEATURES)}  # by version

# The name of each shipped rule, by problem. No uploaded model's name can have a colon.
SHIPPED_RULES = {
    problem: f"{problem}:search"
    for problem in PROBLEMS
    if (files("greedyq.checkpoints") / f"{problem}_search.safetensors").is_file()
}


@dataclass(frozen=True, eq=False)
class RuleCheckpoint:
    card: dict[str, Any]
    rule: UpdateRule
    origin: str  # where it came from: a path, a stored model's name, or a name in `SHIPPED_RULES`

    @property
    def name(self) -> str:
        """The origin and the first 12 hex digits of the weights' SHA-256, as results show it."""
        return f"{self.origin}@{self.card['sha256'][:12]}"


def write_rule(path: Path, rule: UpdateRule, card: dict[str, Any]) -> None:
    arrays = {"coefficients": rule.coefficients, "node_weights": rule.node_weights}
    if rule.dense:
        arrays |= {"dense_coefficients": rule.dense.coefficients, "dense_node_weights": rule.dense.node_weights}
    write_arrays(path, arrays, card | {"kind": KIND, "feature_version": FEATURE_VERSION})


def parse_model(data: bytes, origin: str, problem: str | None = None) -> checkpoint.Checkpoint | RuleCheckpoint:
    """Parse and validate a file of either kind, as `checkpoint.parse` does for a Q-network."""
    weights, card = parse_arrays(data, origin)
    if card.get("kind") == "prediction":
        raise CheckpointError(f"{origin}: this is a model from `greedyq fit`, which predicts and does not solve")
    if card.get("kind") != KIND:
        return checkpoint.parse(data, origin, problem)
    checkpoint.check_card(card, origin, [problem] if problem else list(SHIPPED_RULES))
    if card["problem"] not in SHIPPED_RULES:
        raise CheckpointError(f"{origin}: the search of {card['problem']} has no update rule")
    version = card["feature_version"]
    if version not in tuple(_FEATURE_COUNTS):
        raise CheckpointError(f"{origin}: feature version {version}, but this release reads 1 to {FEATURE_VERSION}")
    shapes = {"coefficients": (len(LEARNED), _FEATURE_COUNTS[version]), "node_weights": (len(NODE_WEIGHTS),)}
    if version > 1 and "dense_coefficients" in weights:
        shapes |= {f"dense_{name}": shape for name, shape in shapes.items()}
    if {name: array.shape for name, array in weights.items()} != shapes:
        raise CheckpointError(f"{origin}: its weights do not have the shapes of an update rule")
    checkpoint.check_weights(weights, origin)
    coefficients = np.pad(weights["coefficients"], ((0, 0), (0, len(FEATURES) - _FEATURE_COUNTS[version])))
    dense = None
    if "dense_coefficients" in weights:
        dense = UpdateRule(weights["dense_coefficients"], weights["dense_node_weights"])
    return RuleCheckpoint(card, UpdateRule(coefficients, weights["node_weights"], dense, version), origin)


@cache
def shipped_rule(problem: str) -> RuleCheckpoint:
    """Load the default rule of a problem in `SHIPPED_RULES`."""
    data = (files("greedyq.checkpoints") / f"{problem}_search.safetensors").read_bytes()
    model = parse_model(data, SHIPPED_RULES[problem], problem)
    assert isinstance(model, RuleCheckpoint)
    return model
