"""The models whose weighted mean predicts: networks and, for molecules, a Gaussian process and extra trees."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np

from greedyq.models.files import Arrays
from greedyq.prediction.property.calibration import ByName, Uncertainty, combined, fit_weights
from greedyq.prediction.property.descriptor_models import PROCESS, TREES, DescriptorModels, Fitted
from greedyq.prediction.property.domain import Domain, nearest_similarity
from greedyq.prediction.property.features import Encoded
from greedyq.prediction.property.fingerprints import fingerprints
from greedyq.prediction.property.gaussian_process import GaussianProcess
from greedyq.prediction.property.graphs import Graphs
from greedyq.prediction.property.network import GraphNetwork, outputs_by_network
from greedyq.prediction.property.splits import Split
from greedyq.prediction.property.targets import Class, Number, Target
from greedyq.prediction.property.trees import Trees

ENSEMBLE = "ensemble"
NETWORKS = "networks"


class Findings(NamedTuple):
    estimates: ByName  # of the ensemble and its members, each [graphs, outputs]
    columns: ByName  # what a table of predictions shows beside each one


@dataclass
class Ensemble:
    """A model of version 1 has only the fields without a default."""

    target: Target
    networks: list[GraphNetwork]  # their outputs are averaged
    descriptor_models: DescriptorModels | None = None  # for molecules
    domain: Domain | None = None  # for molecules
    weights: dict[str, float] = field(default_factory=lambda: {NETWORKS: 1.0})
    uncertainty: Uncertainty | None = None  # for a number

    def run(self, graphs: Graphs, encoded: Encoded, *, columns: bool = True, every_member: bool = False) -> Findings:
        """A member with no weight runs only for `every_member`."""
        outputs = outputs_by_network(self.networks, encoded)
        estimates = {NETWORKS: self.target.estimates_of(outputs.mean(0))}
        signs = {"disagreement": outputs[..., 0].var(0)}
        of_molecules = {}
        needs_descriptors = every_member or set(self.weights) != {NETWORKS}
        if self.descriptor_models and self.domain and (columns or needs_descriptors):
            bits = fingerprints(graphs.structures)
            if needs_descriptors:
                by_model, signs["variance"] = self.descriptor_models.estimates(graphs.structures, bits, self.target)
                estimates |= by_model
            if columns:
                similarity = nearest_similarity(bits, self.domain.fingerprints)
                signs["distance"] = np.square(1 - similarity)
                unfamiliar = self.domain.is_unfamiliar(graphs, similarity)
                of_molecules = {"similarity": similarity.round(3), "unfamiliar": unfamiliar}
        estimates[ENSEMBLE] = combined(self.weights, estimates)
        return Findings(estimates, self._confidence(estimates[ENSEMBLE], signs) | of_molecules if columns else {})

    def _confidence(self, estimates: np.ndarray, signs: ByName) -> ByName:
        if isinstance(self.target, Class):
            shares = estimates.clip(0)  # the Gaussian process may go below 0
            probability = shares.max(1) / shares.sum(1)
            return {"probability": probability, "uncertainty": 1 - probability}
        if self.uncertainty is None:
            return {}
        return {"uncertainty": self.target.deviation * self.uncertainty.half_widths(signs, len(estimates))}

    def calibrate(
        self, encoded: Encoded, truth: np.ndarray, folds: list[Split], molecules: Fitted | None
    ) -> tuple[ByName, np.ndarray]:
        """Set the weights and the uncertainty. Network i must have been validated on split i.

        Returns the estimates for the rows that every member has held out, and those rows.
        """
        outputs = outputs_by_network(self.networks, encoded)
        estimates = {NETWORKS: np.full(outputs.shape[1:], np.nan)}
        for own, fold in zip(outputs, folds, strict=False):
            estimates[NETWORKS][fold.validation] = self.target.estimates_of(own[fold.validation])
        signs = {"disagreement": outputs[..., 0].var(0)}
        if molecules:
            estimates |= molecules.held_out.by_model
            signs["distance"] = np.square(1 - molecules.similarities)
        rows = np.flatnonzero(np.isfinite(np.hstack(list(estimates.values()))).all(1))
        estimates = {name: values[rows] for name, values in estimates.items()}
        self.weights = fit_weights(estimates, self.target.as_estimates(truth[rows]))
        estimates[ENSEMBLE] = combined(self.weights, estimates)
        if molecules and set(self.weights) != {NETWORKS}:
            signs["variance"] = molecules.held_out.variances
        if isinstance(self.target, Number):
            errors = estimates[ENSEMBLE][:, 0] - truth[rows]
            self.uncertainty = Uncertainty.fit({name: values[rows] for name, values in signs.items()}, errors)
        return estimates, rows

    def export(self) -> tuple[Arrays, dict[str, Any]]:
        """Return everything but the target and the networks."""
        arrays: Arrays = {}
        settings: dict[str, Any] = {"weights": self.weights}
        if self.uncertainty:
            settings["uncertainty"] = asdict(self.uncertainty)
        if self.descriptor_models and self.domain:
            models = self.descriptor_models
            settings["descriptors"] = models.names
            arrays["descriptor_medians"] = models.medians
            for prefix, part in ("process", models.process), ("trees", models.trees), ("domain", self.domain):
                arrays |= {f"{prefix}.{one.name}": getattr(part, one.name) for one in fields(part)}
        return arrays, settings

    def restore(self, arrays: Arrays, settings: dict[str, Any]) -> None:
        """Take in what `export` returned."""

        def part(kind: Any, prefix: str) -> Any:
            return kind(*(arrays[f"{prefix}.{one.name}"] for one in fields(kind)))

        self.weights = settings.get("weights", self.weights)
        if "uncertainty" in settings:
            self.uncertainty = Uncertainty(**settings["uncertainty"])
        members = {NETWORKS}
        if "descriptors" in settings:
            models = part(GaussianProcess, "process"), part(Trees, "trees")
            self.descriptor_models = DescriptorModels(settings["descriptors"], arrays["descriptor_medians"], *models)
            self.domain = part(Domain, "domain")
            members |= {PROCESS, TREES}
        if not self.weights or not set(self.weights) <= members:
            raise ValueError("the weights are not those of the ensemble's members")
