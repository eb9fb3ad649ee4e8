import numpy as np
import pytest

from greedyq.models import checkpoint
from greedyq.models.files import CheckpointError, parse_arrays, write_arrays
from greedyq.models.rule_checkpoint import SHIPPED_RULES, parse_model, shipped_rule, write_rule
from greedyq.models.update_rule import UpdateRule
from support.models import write_bad_model
from support.replicas import NAMES, write_bad_rule

SHIPPED = shipped_rule("max_cut")


def test_the_shipped_rules_are_learned_and_say_how_they_were_trained():
    assert sorted(SHIPPED_RULES) == sorted([*NAMES, "max_k_cut"])
    for name in SHIPPED_RULES:
        model = shipped_rule(name)
        assert model.rule.learned
        assert (model.card["problem"], model.name) == (name, f"{name}:search@{model.card['sha256'][:12]}")
        assert "--search" in model.card["command"]


def test_a_rule_and_its_card_survive_a_round_trip(tmp_path):
    rule = UpdateRule(SHIPPED.rule.coefficients + np.float32(0.25), -SHIPPED.rule.node_weights, SHIPPED.rule)
    write_rule(tmp_path / "rule", rule, SHIPPED.card | {"command": "mine"})
    model = parse_model((tmp_path / "rule").read_bytes(), "here", "max_cut")
    assert (model.rule.coefficients == rule.coefficients).all()
    assert (model.rule.node_weights == rule.node_weights).all()
    assert (model.rule.dense.coefficients == SHIPPED.rule.coefficients).all()
    assert model.card == SHIPPED.card | {"command": "mine", "sha256": model.card["sha256"]}
    assert model.card["sha256"] != SHIPPED.card["sha256"]


def test_a_policy_is_still_read_as_a_policy(tmp_path):
    assert isinstance(parse_model(write_bad_model(tmp_path / "m").read_bytes(), "here"), checkpoint.Checkpoint)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "not a readable safetensors file"),
        (lambda data: data[:-10], "not a readable safetensors file"),
        (lambda data: data[:-3] + bytes([data[-3] ^ 1]) + data[-2:], "do not match their checksum"),
    ],
    ids=["empty", "cut short", "one bit flipped"],
)
def test_a_damaged_file_is_refused_by_name(tmp_path, damage, cause):
    with pytest.raises(CheckpointError, match=f"^mine: .*{cause}"):
        parse_model(damage(write_bad_rule(tmp_path / "rule").read_bytes()), "mine", "max_cut")


@pytest.mark.parametrize(
    ("weights", "card", "problem", "cause"),
    [
        ({}, {}, "vertex_cover", "trained for max_cut, not vertex_cover"),
        ({}, {}, "tsp", "trained for max_cut, not tsp"),
        ({}, {"problem": "tsp"}, "tsp", "the search of tsp has no update rule"),
        ({}, {"problem": ["chess"]}, None, "trained for"),
        ({}, {"feature_version": 99}, None, "feature version 99"),
        ({"coefficients": SHIPPED.rule.coefficients[:2]}, {}, None, "shapes"),
        ({}, {"feature_version": 1}, None, "shapes"),
        ({"dense_coefficients": SHIPPED.rule.coefficients}, {}, None, "shapes"),
        ({"extra": SHIPPED.rule.node_weights}, {}, None, "shapes"),
        ({"node_weights": SHIPPED.rule.node_weights * np.float32("nan")}, {}, None, "not finite"),
        ({"node_weights": SHIPPED.rule.node_weights.astype(float)}, {}, None, "32-bit"),
    ],
)
def test_an_unsuitable_rule_is_refused_with_its_cause(tmp_path, weights, card, problem, cause):
    arrays, valid = parse_arrays(write_bad_rule(tmp_path / "rule").read_bytes(), "valid")
    write_arrays(tmp_path / "rule", arrays | weights, valid | card)
    with pytest.raises(CheckpointError, match=f"^mine: .*{cause}"):
        parse_model((tmp_path / "rule").read_bytes(), "mine", problem)
