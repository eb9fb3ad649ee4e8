"""The examples of docs/prediction.md run, and give what their comments say."""

import re

import pytest

from support.paths import ROOT

pytestmark = pytest.mark.slow


def run_example(heading):
    manual, names = (ROOT / "docs" / "prediction.md").read_text(), {}
    exec(re.search(rf"## {heading}\n\n```python\n(.*?)```", manual, re.DOTALL)[1], names)
    return names


def test_property():
    assert run_example("Property")["model"].predict(["CCOCC", "CCOCCOCC"]) == pytest.approx([1, 2], abs=0.2)


def test_events():
    assert set(run_example("Events")["model"].next_items("user 7", k=2)) == {"page 7", "page 8"}


def test_facts():
    assert list(run_example("Facts")["model"].next_objects("ship 0", "visits", at=180, k=1)) == ["port 13"]


def test_addition(capsys):
    run_example("Addition")
    assert float(re.search(r"functions given +([\d.]+)", capsys.readouterr().out)[1]) > 0.8
