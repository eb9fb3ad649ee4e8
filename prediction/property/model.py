"""The property task's model: structure2vec networks, with the baselines that were fitted beside them."""

from dataclasses import asdict, dataclass
from numbers import Integral
from typing import Any, Self, get_args

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax

from greedyq.models.architecture import Form
from greedyq.models.files import Arrays
from greedyq.prediction.base import Model
from greedyq.prediction.evaluation import Evaluation, Score
from greedyq.prediction.property.features import Encoder
from greedyq.prediction.property.fitting import default_width, splits, train_networks
from greedyq.prediction.property.inputs import read_examples, read_graphs
from greedyq.prediction.property.network import GraphNetwork, Shape, outputs_of
from greedyq.prediction.property.targets import Class, Kind, Number, Target, target_of
from greedyq.prediction.property.weisfeiler_lehman import WeisfeilerLehman, fit_weisfeiler_lehman
from greedyq.prediction.run import TrainingRun
from greedyq.prediction.training import count_parameters, export_weights, restore_weights
from greedyq.problems.errors import InputError, quoted

_MIN_GRAPHS = 5
_BASELINE_SHARE = 0.2  # of the time, at most
_LIMITS = {"width": 1024, "rounds": 32, "networks": 10}


@dataclass(repr=False)
class PropertyModel(Model):
    """Predicts a number or a class for each graph or molecule.

    Every method takes a table with the column `smiles` or `graph`, or a list of SMILES, RDKit molecules, NetworkX
    graphs or PyG graphs. If `graph` holds ids, the tables `edges` (graph, source, target) and perhaps `nodes`
    (graph, node) describe the graphs, and their other columns are attributes.
    """

    task = "property"

    encoder: Encoder
    target: Target
    shape: Shape
    networks: list[GraphNetwork]  # their outputs are averaged
    constant: np.ndarray  # [outputs], the baseline that ignores the graph
    weisfeiler_lehman: WeisfeilerLehman
    seconds: dict[str, float]  # to train the networks, and the baseline

    @classmethod
    def fit(
        cls,
        data: Any,
        run: TrainingRun,
        *,
        target: Any = None,
        form: Form = "mean_field",
        kind: Kind | None = None,
        nodes: Any = None,
        edges: Any = None,
        width: int | None = None,
        rounds: int = 5,
        networks: int | None = None,
    ) -> Self:
        if form not in get_args(Form):
            raise InputError(f"form: {quoted(form)} is not {' or '.join(get_args(Form))}")
        _check_sizes(width=width, rounds=rounds, networks=networks)
        graphs, rows = read_examples(data, target, nodes, edges)
        if len(graphs) < _MIN_GRAPHS:
            raise InputError(f"training needs at least {_MIN_GRAPHS} graphs, and there are {len(graphs)}")
        encoder, wanted = Encoder.fit(graphs), target_of(rows, kind)
        encoded, truth = encoder.encode(graphs), wanted.encode(rows)
        folds, began = splits(truth, run.seed), run.elapsed
        baseline = fit_weisfeiler_lehman(encoded, truth, wanted, folds, run.part(_BASELINE_SHARE))
        seconds = {"weisfeiler_lehman": run.elapsed - began}
        shape = Shape(form, int(width or default_width(form, rounds, encoder, wanted.outputs)), int(rounds))
        trained = train_networks(
            lambda: GraphNetwork(shape, encoder, wanted.outputs), encoded, truth, wanted, folds, networks, run
        )
        seconds["networks"] = run.elapsed - began - seconds["weisfeiler_lehman"]
        constant = np.bincount(truth) / len(truth) if isinstance(wanted, Class) else np.zeros(1)
        return cls(encoder, wanted, shape, trained, constant, baseline, seconds)

    @property
    def parameters(self) -> int:
        return sum(map(count_parameters, self.networks))

    def predict(self, data: Any, *, nodes: Any = None, edges: Any = None) -> np.ndarray:
        """Return a number or a class for each graph."""
        return self.target.decode(
            outputs_of(self.networks, self.encoder.encode(read_graphs(data, nodes, edges).graphs))
        )

    @torch.no_grad()
    def embed(self, data: Any, *, nodes: Any = None, edges: Any = None) -> np.ndarray:
        """Return a vector for each graph, [graphs, dimensions]: the pooled embeddings of its nodes, by each network."""
        graphs = self.encoder.encode(read_graphs(data, nodes, edges).graphs)
        batches = self.networks[0].batches(graphs, np.arange(len(graphs.sizes)))
        return (
            torch.cat([torch.cat([one.embedding(batch) for one in self.networks], 1) for batch in batches])
            .cpu()
            .numpy()
        )

    def predict_table(self, data: Any, *, nodes: Any = None, edges: Any = None) -> pd.DataFrame:
        graphs, rows = read_graphs(data, nodes, edges)
        outputs = outputs_of(self.networks, self.encoder.encode(graphs))
        names = {role: rows.objects(role) for role in rows.columns}
        table = {role: cells for role, cells in names.items() if isinstance(cells[0], str) and cells[0][:1] != "{"}
        table["prediction"] = self.target.decode(outputs).tolist()
        if isinstance(self.target, Class):
            table["probability"] = softmax(outputs.astype(np.float64), axis=1).max(1).tolist()
        return pd.DataFrame(table)

    def evaluate(self, data: Any, *, target: Any = None, nodes: Any = None, edges: Any = None) -> Evaluation:
        """`target` is needed only if the answers are not under the name that they had in training."""
        graphs, rows = read_examples(data, self.target.name if target is None else target, nodes, edges)
        encoded, truth, baseline = self.encoder.encode(graphs), self.target.encode(rows), self.weisfeiler_lehman

        def figures(outputs: np.ndarray) -> dict[str, float]:
            return self.target.figures(outputs, truth)

        name = self.shape.form.replace("_", " ") + f", {len(self.networks)} networks" * (len(self.networks) > 1)
        scores = [
            Score(
                name,
                figures(outputs_of(self.networks, encoded)),
                self.parameters,
                self.seconds["networks"],
                baseline=False,
            ),
            Score(
                f"Weisfeiler-Lehman, depth {baseline.depth}",
                figures(baseline.outputs(encoded, self.target)),
                baseline.parameters,
                self.seconds["weisfeiler_lehman"],
            ),
            Score(
                "mean" if isinstance(self.target, Number) else "most frequent class",
                figures(np.tile(self.constant, (len(truth), 1))),
                parameters=1,
            ),
        ]
        title = (
            f"property: {quoted(self.target.name)} of {len(truth):,} {'molecules' if graphs.molecules else 'graphs'}"
        )
        return Evaluation(title, self.target.metrics, scores)

    def export(self) -> tuple[Arrays, dict[str, Any]]:
        baseline = self.weisfeiler_lehman
        arrays = {"constant": self.constant}
        arrays |= {f"weisfeiler_lehman.{name}": getattr(baseline, name) for name in ("labels", "weights", "bias")}
        for index, network in enumerate(self.networks):
            arrays |= export_weights(network, f"network{index}")
        return arrays, {
            "encoder": asdict(self.encoder),
            "target": asdict(self.target),
            "shape": asdict(self.shape),
            "networks": len(self.networks),
            "types": baseline.types,
            "depth": baseline.depth,
            "seconds": self.seconds,
        }

    @classmethod
    def restore(cls, arrays: Arrays, settings: dict[str, Any], device: str) -> Self:
        encoder, shape = Encoder.from_json(settings["encoder"]), Shape(**settings["shape"])
        _check_sizes(width=shape.width, rounds=shape.rounds, networks=settings["networks"])
        target = Class(**settings["target"]) if "classes" in settings["target"] else Number(**settings["target"])
        networks = [GraphNetwork(shape, encoder, target.outputs).to(device) for _ in range(settings["networks"])]
        for index, network in enumerate(networks):
            restore_weights(network, arrays, f"network{index}")
        parts = (arrays[f"weisfeiler_lehman.{name}"] for name in ("labels", "weights", "bias"))
        baseline = WeisfeilerLehman(settings["types"], settings["depth"], *parts)
        return cls(encoder, target, shape, networks, arrays["constant"], baseline, settings["seconds"])


def _check_sizes(**sizes: Any) -> None:
    for name, size in sizes.items():
        if size is not None and (not isinstance(size, Integral) or not 1 <= int(size) <= _LIMITS[name]):
            raise InputError(f"{name}: {quoted(size)} is not a whole number from 1 to {_LIMITS[name]:,}")
