"""The examples in the OpenAPI document, the README and the input manual work as shown."""

import json
import re

import pytest

from support.paths import ROOT


@pytest.mark.parametrize("path", ["/v1/solve", "/v1/evaluate", "/v1/batches"])
def test_the_openapi_examples_work(api, path):
    operation = api.get("/openapi.json").json()["paths"][path]["post"]
    assert "$defs" not in json.dumps(operation)
    for example in operation["requestBody"]["content"]["application/json"]["examples"].values():
        found = api.post(path, json=example["value"]).json()
        if path == "/v1/solve":
            assert found["best"]["optimal"] or found["best"]["standard_error"] > 0
        else:
            assert found.get("feasible") or found["jobs"]


def test_the_readme_shows_a_real_response(api):
    readme = (ROOT / "README.md").read_text()
    shown = json.loads(re.search(r"```json\n(.*?)```", readme, re.DOTALL)[1])
    real = api.post("/v1/solve", content=re.search(r"-d '(.*?)'", readme, re.DOTALL)[1]).json()
    for result, whole in zip(shown.pop("results"), real["results"], strict=True):
        del result["seconds"]
        assert result.items() <= whole.items()
    assert shown == {name: real[name] for name in shown}


def test_every_example_in_the_input_manual_is_read_as_its_heading_says(api):
    manual = (ROOT / "docs" / "inputs.md").read_text()
    examples = re.findall(r"`problem=(\w+)`, read as `(\w+)`:\n\n```\w*\n(.*?)```", manual, re.DOTALL)
    assert len(examples) > 10
    for problem, name, text in examples:
        assert api.post(f"/v1/evaluate?problem={problem}", content=text).json()["input"]["format"] == name
