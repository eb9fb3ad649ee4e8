"""`greedyq fit`, `greedyq predict` and `greedyq evaluate`."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import greedyq
from greedyq.service.cli.commands import app
from support.prediction import addition_model, additions, chains, digits, molecule_model


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chains(20, 0).to_csv("molecules.csv", index=False)
    molecule_model().save("molecules.model")
    return lambda command, **options: CliRunner().invoke(app, command, **options)


def test_fit_predict_and_evaluate_agree_with_the_library(run, tmp_path):
    assert run("fit molecules.csv --task property --target score --epochs 1 --networks 1 --out m").exit_code == 0
    model = greedyq.load_model("m")
    printed = pd.read_csv(io.StringIO(run("predict m -", input="SMILES\nCCO\nCN\n").stdout))
    assert list(printed) == ["SMILES", "prediction", "uncertainty", "similarity", "unfamiliar"]
    assert printed.prediction.tolist() == pytest.approx(model.predict(["CCO", "CN"]))
    assert run("evaluate m molecules.csv --plot plot.svg").stdout == f"{model.evaluate('molecules.csv')}\n"
    assert (tmp_path / "plot.svg").exists()
    assert json.loads(run("evaluate m molecules.csv --json").stdout)["mean"]["parameters"] == 1


def test_predict_keeps_the_cells_as_they_were(run):
    lines = ["id,smiles,mass,note,note,prediction", '007,CCO,12.10,"a, b",,1', "12,CN,3.5,c,d,2"]
    header, *rows = run("predict molecules.model -", input="\n".join(lines)).stdout.splitlines()
    assert header.startswith("id,smiles,mass,note,note (2),prediction (2),prediction,")
    assert [row[: len(line)] for row, line in zip(rows, lines[1:], strict=True)] == lines[1:]


def test_fit_reports_a_scaffold_split_and_the_unused_columns(run):
    rows = [f"x,C1{'C' * ring}C1{'O' * side},{ring + side / 2}" for ring in range(1, 11) for side in range(2)]
    command = "fit - --task property --target y --split scaffold --epochs 1 --networks 1 --out m"
    result = run(command, input="\n".join(["name,smiles,y", *rows]))
    assert result.stderr.startswith("Warning: These columns are not used: 'name'.\n")
    assert "2 held-out rows, in a scaffold split" in result.stderr


def test_fit_lists_every_bad_row(run):
    result = run("fit - --task property --out m", input="smiles,y\nC1C,1.5\nCC,2.5\n\nCO,high\n,\nXx,\nC,3.5\n")
    assert result.stderr.splitlines() == [
        "greedyq: 3 of the 5 rows are bad:",
        "line 2: 'C1C' is not valid SMILES",
        "line 5: 'high' is not a number",
        "line 7: 'Xx' is not valid SMILES; a number is missing",
    ]


def test_sums_take_their_images_from_a_file(run, tmp_path):
    addition_model().save("adder")
    np.save("digits.npy", digits().images)
    (table := additions(3, 25, range(100))).to_csv("sums.csv")
    assert run("predict adder sums.csv --images digits.npy --json --out sums.json").exit_code == 0
    found = [row["prediction"] for row in json.loads((tmp_path / "sums.json").read_text())]
    assert found == addition_model().predict(table, digits().images).tolist()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit molecules.csv --task property --out no/folder", "folder that exists"),
        ("fit molecules.csv --task property --out molecules.csv", "would be overwritten"),
        ("fit molecules.csv --task addition --target score --out m", "'target' is not an option of addition"),
        ("predict molecules.csv molecules.csv", "not a readable safetensors file"),
        ("predict molecules.model missing.csv", "not a readable file"),
        ("predict molecules.model molecules.csv --history molecules.csv", "history is for events and facts"),
        ("evaluate molecules.model molecules.csv --plot plot.doc", "must end in"),
    ],
)
def test_bad_usage_exits_with_2_and_the_cause(run, command, message):
    result = run(command)
    assert (result.exit_code, message in result.stderr) == (2, True), result.output
