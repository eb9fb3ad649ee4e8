"""The figures of docs/benchmarks.md for `property` and `addition`. Time limits count CPU time, on one thread.

python benchmarks/prediction.py molecules TRAIN.csv TEST.csv [--minutes 10] [--form mean_field]
python benchmarks/prediction.py folds GRAPHS.csv NODES.csv EDGES.csv [--minutes 10]
python benchmarks/prediction.py sizes TRAIN.csv TEST.csv --minutes 1 [--plot docs/images/model_size.png]
python benchmarks/prediction.py addition TRAIN.npz TEST.npz TRAIN.csv TEST.csv... [--minutes 10]
python benchmarks/prediction.py scaling
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure

from greedyq.prediction.library import fit_within, model_class
from greedyq.prediction.property.features import Encoder
from greedyq.prediction.property.fitting import train_networks
from greedyq.prediction.property.inputs import read_examples
from greedyq.prediction.property.network import GraphNetwork, Shape, outputs_by_network
from greedyq.prediction.property.splits import random_splits
from greedyq.prediction.property.targets import target_of
from greedyq.prediction.property.weisfeiler_lehman import DEPTHS, fit_weisfeiler_lehman
from greedyq.prediction.run import TrainingRun
from greedyq.prediction.training import count_parameters

SIZES = (4, 3), (6, 4), (12, 5), (28, 5)  # width and rounds


def cpu_run(minutes, epochs=None):
    return TrainingRun(minutes, epochs=epochs, clock=time.process_time)


def fit(data, task, minutes, epochs=None, **options):
    kind = model_class(task)
    return fit_within(cpu_run(minutes, epochs), kind, data, **options)


def molecules(train, test, *, minutes, form, **_):
    model = fit(train, "property", minutes, form=form)
    print(model.evaluate(test), model.training, sep="\n")


def folds(graphs, nodes, edges, *, minutes, form, **_):
    """Each value of the column `fold` is the test set in turn. `fit` validates within the other folds."""
    listed, tables = pd.read_csv(graphs), {"nodes": pd.read_csv(nodes), "edges": pd.read_csv(edges)}
    found = []
    for fold, test in listed.groupby("fold"):
        model = fit(listed[listed.fold != fold], "property", minutes, target="label", form=form, **tables)
        found.append(frame := model.evaluate(test, **tables).to_frame())
        print(f"fold {fold}: {frame.accuracy.round(3).to_dict()}", flush=True)
    print(pd.concat(found).groupby(lambda method: method.partition(",")[0]).agg(["mean", "std"]).round(3).to_string())


def sizes(train, test, *, minutes, plot, **_):
    """Test MAE against parameters: Weisfeiler-Lehman at each depth, and each form at several widths."""
    training, testing = read_examples(train, None), read_examples(test, None)
    encoder, target = Encoder.fit(training.graphs), target_of(training.rows, "regression")
    graphs, unseen = encoder.encode(training.graphs), encoder.encode(testing.graphs)
    truth, answers = target.encode(training.rows), target.encode(testing.rows)
    split, curves = random_splits(truth, 0), {}

    def record(method, setting, parameters, outputs):
        curves.setdefault(method, []).append((parameters, error := target.error(outputs, answers)))
        print(f"{method}, {setting}: {parameters:,} parameters, MAE {error:.3f}", flush=True)

    for depth in DEPTHS:
        baseline = fit_weisfeiler_lehman(graphs, truth, target, split, cpu_run(minutes), [depth])
        record("Weisfeiler-Lehman", f"depth {depth}", baseline.parameters, baseline.outputs(unseen, target))
    for form in ("mean_field", "belief_propagation"):
        for width, rounds in SIZES:
            torch.manual_seed(0)
            make = partial(GraphNetwork, Shape(form, width, rounds), encoder, 1)
            networks = train_networks(make, graphs, truth, target, split, 1, cpu_run(minutes))
            record(
                form.replace("_", " "),
                f"width {width}",
                count_parameters(networks[0]),
                outputs_by_network(networks, unseen)[0],
            )
    figure = Figure(figsize=(7, 4), dpi=100, layout="constrained")
    axes = figure.subplots(subplot_kw={"xscale": "log", "xlabel": "parameters", "ylabel": "test MAE"})
    for (method, points), colour, marker in zip(curves.items(), ("#999999", "#0072B2", "#D55E00"), "so^", strict=True):
        axes.plot(*zip(*points, strict=True), color=colour, marker=marker, label=method)
    axes.axhline(target.error(np.zeros((len(answers), 1)), answers), color="black", linestyle=":", label="mean")
    axes.set_ylim(0)
    axes.legend()
    figure.savefig(plot)


def addition(train_images, test_images, train, *tests, minutes, **_):
    model = fit(train, "addition", minutes, images=train_images)
    table = pd.concat(pd.read_csv(test, dtype=str) for test in tests)
    print(model.evaluate(table, images=test_images), model.training, sep="\n")


def scaling(**_):
    """Train for one epoch and predict, on generated rows and on ten times as many, each in a new process."""
    for task, rows in (("property", 2000), ("addition", 3000)):
        found = []
        for count in (rows, 10 * rows):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                found.append(pool.submit(_cost, task, count).result())
            print(f"{task}, {count:,} rows: {found[-1][0]:.1f} CPU s, {found[-1][1]:.0f} MB more", flush=True)
        print(f"{task}: {found[1][0] / found[0][0]:.1f} times the time, {found[1][1] / found[0][1]:.1f} the memory")


def _cost(task, count):
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    if task == "property":
        smiles = ["".join(rng.choice(["C", "CO", "CN", "C(C)", "c1ccccc1"], 10)) for _ in range(count)]
        table, asked, options = (
            pd.DataFrame({"smiles": smiles, "y": [one.count("O") + 0.5 for one in smiles]}),
            {},
            {"networks": 1},
        )
    else:
        table = pd.DataFrame({"a": range(count), "b": range(count, 2 * count), "sum": rng.integers(19, size=count)})
        asked, options = {"images": rng.integers(256, size=(2 * count, 28, 28), dtype=np.uint8)}, {}
    fit(table[:20], task, 1e-6, **asked, **options)  # loads the libraries
    began, peak = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    fit(table, task, 60, epochs=1, **asked, **options).predict(table, **asked)
    return time.process_time() - began, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak) / 1024


if __name__ == "__main__":
    commands = {command.__name__: command for command in (molecules, folds, sizes, addition, scaling)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("command", choices=commands)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--minutes", type=float, default=10, help="of CPU time, for each model")
    parser.add_argument("--form", default="mean_field")
    parser.add_argument("--plot", default="model_size.png")
    arguments = vars(parser.parse_args())
    torch.set_num_threads(1)
    commands[arguments.pop("command")](*arguments.pop("files"), **arguments)
