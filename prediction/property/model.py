"""The property task's model: an ensemble, with the baselines that were fitted beside it."""

from dataclasses import asdict, dataclass
from numbers import Integral
from typing import Any, Self, get_args

import numpy as np
import pandas as pd
import torch

from greedyq.models.architecture import Form
from greedyq.models.files import Arrays
from greedyq.prediction.answers import beside_questions
from greedyq.prediction.base import Model
from greedyq.prediction.evaluation import Evaluation, Score
from greedyq.prediction.property.calibration import COVERAGE, ByName
from greedyq.prediction.property.descriptor_models import PROCESS, TREES, fit_descriptor_models
from greedyq.prediction.property.domain import Domain
from greedyq.prediction.property.ensemble import ENSEMBLE, NETWORKS, Ensemble
from greedyq.prediction.property.features import Encoder
from greedyq.prediction.property.fingerprints import fingerprints
from greedyq.prediction.property.fitting import default_width, most_networks, train_networks
from greedyq.prediction.property.inputs import read_examples, read_graphs
from greedyq.prediction.property.network import GraphNetwork, Shape
from greedyq.prediction.property.splits import SplitKind, random_splits, scaffold_splits
from greedyq.prediction.property.targets import Class, Kind, Number, Target, target_of
from greedyq.prediction.property.weisfeiler_lehman import WeisfeilerLehman, fit_weisfeiler_lehman
from greedyq.prediction.run import TrainingRun
from greedyq.prediction.training import count_parameters, export_weights, restore_weights
from greedyq.problems.errors import InputError, quoted

_MIN_GRAPHS = 5
_BASELINE_SHARE = 0.2  # of the time that is left, at most
_NETWORKS_SHARE = 0.98  # the rest is for the weights and the uncertainty
_LIMITS = {"width": 1024, "rounds": 32, "networks": 10}


@dataclass(repr=False)
class PropertyModel(Model):
    """Predicts a number or a class for each graph or molecule. Stereochemistry is ignored.

    Every method takes a table with the column `smiles` or `graph`, or a list of SMILES, RDKit molecules, NetworkX
    graphs or PyG graphs. If `graph` holds ids, the tables `edges` (graph, source, target) and perhaps `nodes`
    (graph, node) describe the graphs, and their other columns are attributes.
    """

    task = "property"
    version = 2  # version 1 has only the networks in its ensemble, and no uncertainty or validation

    encoder: Encoder
    target: Target
    shape: Shape
    ensemble: Ensemble
    constant: np.ndarray  # [outputs], the baseline that ignores the graph
    weisfeiler_lehman: WeisfeilerLehman
    seconds: dict[str, float]  # to train each part
    notes: list[str]  # on the training, for each evaluation
    validation: Evaluation | None = None  # on the rows that were held out, which also chose the epochs and the weights

    @classmethod
    def fit(
        cls,
        data: Any,
        run: TrainingRun,
        *,
        target: Any = None,
        form: Form = "mean_field",
        kind: Kind | None = None,
        split: SplitKind = "random",
        nodes: Any = None,
        edges: Any = None,
        width: int | None = None,
        rounds: int = 5,
        networks: int | None = None,
    ) -> Self:
        for name, value, choices in ("form", form, get_args(Form)), ("split", split, get_args(SplitKind)):
            if value not in choices:
                raise InputError(f"{name}: {quoted(value)} is not {' or '.join(choices)}")
        _check_sizes(width=width, rounds=rounds, networks=networks)
        graphs, rows = read_examples(data, target, nodes, edges, lambda rows: target_of(rows, kind))
        if len(graphs) < _MIN_GRAPHS:
            raise InputError(f"training needs at least {_MIN_GRAPHS} graphs, and there are {len(graphs)}")
        rows.warn_of_unused()
        encoder, wanted = Encoder.fit(graphs), target_of(rows, kind)
        encoded, truth = encoder.encode(graphs), wanted.encode(rows)
        folds = scaffold_splits(graphs, run.seed) if split == "scaffold" else random_splits(truth, run.seed)

        ensemble = Ensemble(wanted, [])
        seconds: dict[str, float] = {}
        notes = []
        fitted = None
        if graphs.molecules:
            bits = fingerprints(graphs.structures)
            used_folds = folds[: networks or most_networks(len(graphs))]
            fitted = fit_descriptor_models(graphs.structures, bits, truth, wanted, used_folds, run)
            ensemble.descriptor_models = fitted.models
            ensemble.domain = Domain.of(bits, graphs.node_attributes["element"])
            seconds |= fitted.seconds
            if fitted.described < len(graphs):
                notes.append(f"The extra trees were given only {fitted.described:,} of the {len(graphs):,} molecules.")

        part = run.part(_BASELINE_SHARE)
        baseline = fit_weisfeiler_lehman(encoded, truth, wanted, folds, part)
        seconds["weisfeiler_lehman"] = part.elapsed

        part = run.part(_NETWORKS_SHARE)
        shape = Shape(form, int(width or default_width(form, rounds, encoder, wanted.outputs)), int(rounds))
        ensemble.networks = train_networks(
            lambda: GraphNetwork(shape, encoder, wanted.outputs), encoded, truth, wanted, folds, networks, part
        )
        seconds[NETWORKS] = part.elapsed
        estimates, held_out = ensemble.calibrate(encoded, truth, folds, fitted)
        seconds[ENSEMBLE] = run.elapsed - seconds["weisfeiler_lehman"]

        constant = wanted.as_estimates(truth).mean(0)
        model = cls(encoder, wanted, shape, ensemble, constant, baseline, seconds, notes)
        title = f"validation: {quoted(wanted.name)} of {len(held_out):,} held-out rows, in a {split} split"
        model.validation = Evaluation(title, wanted.metrics, model._scores(estimates, truth[held_out]))
        return model

    @property
    def parameters(self) -> int:
        """Of the networks."""
        return sum(map(count_parameters, self.ensemble.networks))

    def predict(self, data: Any, *, nodes: Any = None, edges: Any = None) -> np.ndarray:
        """Return a number or a class for each graph. `predict_table` also says how sure each is."""
        graphs = read_graphs(data, nodes, edges).graphs
        found = self.ensemble.run(graphs, self.encoder.encode(graphs), columns=False)
        return self.target.decode(found.estimates[ENSEMBLE])

    @torch.no_grad()
    def embed(self, data: Any, *, nodes: Any = None, edges: Any = None) -> np.ndarray:
        """Return a vector for each graph, [graphs, dimensions]: the pooled embeddings of its nodes, by each network."""
        graphs = self.encoder.encode(read_graphs(data, nodes, edges).graphs)
        networks = self.ensemble.networks
        batches = networks[0].batches(graphs, np.arange(len(graphs.sizes)))
        return torch.cat([torch.cat([one.embedding(batch) for one in networks], 1) for batch in batches]).cpu().numpy()

    def predict_table(self, data: Any, *, nodes: Any = None, edges: Any = None) -> pd.DataFrame:
        """Return the table's own columns, and each `prediction` with its `uncertainty`.

        A number should be within its uncertainty nine times in ten. A class has its `probability`. A molecule has its
        `similarity` to the nearest one in training, and is `unfamiliar` if that is low or if it has a new element.
        """
        graphs, rows = read_graphs(data, nodes, edges)
        estimates, columns = self.ensemble.run(graphs, self.encoder.encode(graphs))
        first_cells = {at: rows.objects(role)[0] for role, at in rows.columns.items()}
        objects = [at for at, cell in first_cells.items() if not isinstance(cell, str) or cell.startswith("{")]
        answers = {"prediction": self.target.decode(estimates[ENSEMBLE]), **columns}
        return beside_questions(rows, answers, left_out=objects)

    def evaluate(self, data: Any, *, target: Any = None, nodes: Any = None, edges: Any = None) -> Evaluation:
        """`target` is needed only if the answers are not under the name that they had in training."""
        column = self.target.name if target is None else target
        graphs, rows = read_examples(data, column, nodes, edges, self.target.encode)
        encoded, truth, baseline = self.encoder.encode(graphs), self.target.encode(rows), self.weisfeiler_lehman
        estimates, columns = self.ensemble.run(graphs, encoded, every_member=True)
        scores = [
            *self._scores(estimates, truth),
            Score(
                f"Weisfeiler-Lehman, depth {baseline.depth}",
                self.target.figures(baseline.outputs(encoded, self.target), truth),
                baseline.parameters,
                self.seconds["weisfeiler_lehman"],
            ),
            Score(
                "mean" if isinstance(self.target, Number) else "most frequent class",
                self.target.figures(np.tile(self.constant, (len(truth), 1)), truth),
                parameters=1,
            ),
        ]
        notes = list(self.notes)
        if self.ensemble.descriptor_models:
            shares = ", ".join(f"{name} {weight:.0%}" for name, weight in self.ensemble.weights.items())
            notes.append(f"The ensemble's weights: {shares}.")
            notes.append(f"Unlike the training molecules: {columns['unfamiliar'].sum():,} of these.")
        if isinstance(self.target, Number) and "uncertainty" in columns:
            errors = np.abs(estimates[ENSEMBLE][:, 0] - truth) * self.target.deviation
            covered = np.mean(errors <= columns["uncertainty"])
            notes.append(f"{covered:.0%} of the errors are within the uncertainty, which aims at {COVERAGE:.0%}.")
        title = (
            f"property: {quoted(self.target.name)} of {len(truth):,} {'molecules' if graphs.molecules else 'graphs'}"
        )
        return Evaluation(title, self.target.metrics, scores, notes)

    def _scores(self, estimates: ByName, truth: np.ndarray) -> list[Score]:
        """The rows of the ensemble and its members. With networks alone, theirs is the ensemble's."""

        def score(member: str, name: str, parameters: int) -> Score:
            figures = self.target.figures(estimates[member], truth)
            return Score(name, figures, parameters, self.seconds[member], baseline=member == TREES)

        name = self.shape.form.replace("_", " ")
        if (count := len(self.ensemble.networks)) > 1:
            name += f", {count} networks"
        if (models := self.ensemble.descriptor_models) is None:
            return [score(NETWORKS, name, self.parameters)]
        sizes = {NETWORKS: self.parameters, PROCESS: models.process.truth.size, TREES: len(models.trees.values)}
        return [
            score(ENSEMBLE, ENSEMBLE, sum(sizes[member] for member in self.ensemble.weights)),
            score(NETWORKS, name, sizes[NETWORKS]),
            score(PROCESS, PROCESS, sizes[PROCESS]),
            score(TREES, "extra trees on descriptors", sizes[TREES]),
        ]

    def export(self) -> tuple[Arrays, dict[str, Any]]:
        baseline = self.weisfeiler_lehman
        arrays, settings = self.ensemble.export()
        arrays["constant"] = self.constant
        arrays |= {f"weisfeiler_lehman.{name}": getattr(baseline, name) for name in ("labels", "weights", "bias")}
        for index, network in enumerate(self.ensemble.networks):
            arrays |= export_weights(network, f"network{index}")
        if self.validation:
            scores = list(map(asdict, self.validation.scores))
            settings["validation"] = {"title": self.validation.title, "scores": scores}
        return arrays, settings | {
            "encoder": asdict(self.encoder),
            "target": asdict(self.target),
            "shape": asdict(self.shape),
            "networks": len(self.ensemble.networks),
            "types": baseline.types,
            "depth": baseline.depth,
            "seconds": self.seconds,
            "notes": self.notes,
        }

    @classmethod
    def restore(cls, arrays: Arrays, settings: dict[str, Any], device: str) -> Self:
        encoder, shape = Encoder.from_json(settings["encoder"]), Shape(**settings["shape"])
        _check_sizes(width=shape.width, rounds=shape.rounds, networks=settings["networks"])
        target = Class(**settings["target"]) if "classes" in settings["target"] else Number(**settings["target"])
        networks = [GraphNetwork(shape, encoder, target.outputs).to(device) for _ in range(settings["networks"])]
        for index, network in enumerate(networks):
            restore_weights(network, arrays, f"network{index}")
        ensemble = Ensemble(target, networks)
        ensemble.restore(arrays, settings)
        parts = (arrays[f"weisfeiler_lehman.{name}"] for name in ("labels", "weights", "bias"))
        baseline = WeisfeilerLehman(settings["types"], settings["depth"], *parts)
        notes = settings.get("notes", [])
        model = cls(encoder, target, shape, ensemble, arrays["constant"], baseline, settings["seconds"], notes)
        if validation := settings.get("validation"):
            scores = [Score(**score) for score in validation["scores"]]
            model.validation = Evaluation(validation["title"], target.metrics, scores)
        return model


def _check_sizes(**sizes: Any) -> None:
    for name, size in sizes.items():
        if size is not None and (not isinstance(size, Integral) or not 1 <= int(size) <= _LIMITS[name]):
            raise InputError(f"{name}: {quoted(size)} is not a whole number from 1 to {_LIMITS[name]:,}")
