"""Turns node and edge attributes into the network's inputs, by rules that are set once from the training graphs."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from greedyq.prediction.property.graphs import Attributes, Graphs, Integers, starts
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.readers.table import as_text

_MAX_NODE_TYPES = 100  # of one attribute; rarer values share the encoding of an unknown one
_MAX_EDGE_TYPES = 8  # each is a channel, with a weight matrix in every round


@dataclass(frozen=True)
class Attribute:
    """A type, which is one-hot encoded, or else a number, which is standardised. A missing value gives zeros."""

    name: str
    types: list[str] | None  # the most frequent first
    mean: float = 0.0
    scale: float = 1.0

    @property
    def width(self) -> int:
        return 1 if self.types is None else len(self.types)

    def codes(self, values: np.ndarray) -> np.ndarray:
        """Each value's index in `types`, or -1."""
        codes, distinct = pd.factorize(values)
        return np.append(pd.Index(self.types).get_indexer(list(map(_spelled, distinct.tolist()))), -1)[codes]

    def encode(self, values: np.ndarray) -> np.ndarray:
        if self.types is not None:
            return self.codes(values)[:, None] == np.arange(self.width)
        try:
            numbers = (values.astype(np.float64) - self.mean) / self.scale
        except (ValueError, OverflowError) as error:
            raise InputError(f"the attribute {quoted(self.name)} must be a number, as in training: {error}") from None
        return np.nan_to_num(numbers, posinf=0, neginf=0)[:, None]


@dataclass(frozen=True)
class Encoded:
    """Graphs as the network reads them. Each edge is two arcs, which are sorted by the node that receives."""

    sizes: Integers  # [graphs]
    features: np.ndarray  # [nodes, features], float16, which holds types exactly
    degrees: Integers  # [nodes]
    senders: Integers  # [arcs]
    couplings: np.ndarray  # [arcs, channels]
    node_types: list[np.ndarray]  # for the baseline: a hash of each node's types and, if it has several, of its first
    arc_types: np.ndarray  # [arcs], a hash of the arc's types

    @cached_property
    def first_nodes(self) -> Integers:
        return starts(self.sizes)

    @cached_property
    def first_arcs(self) -> Integers:
        return starts(self.degrees)


@dataclass(frozen=True)
class Encoder:
    nodes: list[Attribute]
    edges: list[Attribute]
    directed: bool
    molecules: bool
    mean_size: float  # sums over a graph's nodes are divided by this
    typical_degree: float  # and sums over a node's neighbours by this

    @staticmethod
    def fit(graphs: Graphs) -> "Encoder":
        return Encoder(
            _describe(graphs.node_attributes, _MAX_NODE_TYPES, centred=True),
            _describe(graphs.edge_attributes, _MAX_EDGE_TYPES, centred=False),
            graphs.directed,
            graphs.molecules,
            float(graphs.sizes.mean()),
            max(1.0, float(np.sqrt(np.square(graphs.degrees).mean())) / 2),
        )

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Encoder":
        attributes: dict[str, Any] = {part: [Attribute(**one) for one in fields[part]] for part in ("nodes", "edges")}
        return Encoder(**fields | attributes)

    @property
    def features(self) -> int:
        return 1 + sum(attribute.width for attribute in self.nodes)

    @property
    def channels(self) -> int:
        return self._plain_channel + self.directed + sum(attribute.width for attribute in self.edges)

    @property
    def _plain_channel(self) -> bool:
        """Whether every edge also counts on a channel of its own. A molecule's bond types leave no bond out."""
        return not (self.molecules and self.edges)

    def encode(self, graphs: Graphs) -> Encoded:
        if graphs.molecules != self.molecules:
            kinds = ["graphs", "molecules"]
            raise InputError(
                f"the model was trained on {kinds[self.molecules]}, and these are {kinds[graphs.molecules]}"
            )
        count = len(graphs.edges)
        features = [np.log1p(graphs.degrees / self.typical_degree)[:, None] - 1]
        features += [
            one.encode(_column(graphs.node_attributes, one, len(graphs.degrees), "node")) for one in self.nodes
        ]
        of_edges = [np.ones((count, int(self._plain_channel)))]
        of_edges += [one.encode(_column(graphs.edge_attributes, one, count, "edge")) for one in self.edges]
        couplings = np.concatenate(of_edges, axis=1, dtype=np.float32).repeat(2, axis=0)
        if self.directed:
            forward = np.tile(np.array([not graphs.directed, 1], np.float32), count)
            couplings = np.column_stack([couplings, forward])
        order = np.argsort(graphs.edges.ravel(), kind="stable")
        type_choices = [features[1:], features[1:2]] if len(self.nodes) > 1 else [features[1:]]
        return Encoded(
            graphs.sizes,
            np.concatenate(
                [part if part.dtype == bool else part.clip(-1e4, 1e4) for part in features], 1, dtype=np.float16
            ),
            graphs.degrees,
            graphs.edges[:, ::-1].ravel()[order],
            couplings[order] / np.float32(self.typical_degree),
            [_hashed(types, len(graphs.degrees)) for types in type_choices],
            mixed(_hashed(of_edges[1:], count).repeat(2) + (forward.astype(np.uint64) if self.directed else 0))[order],
        )


def mixed(values: np.ndarray) -> np.ndarray:
    """Hash 64-bit integers by SplitMix64. Stored baselines depend on it, so it cannot be a library's unstable hash."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values = (values ^ (values >> np.uint64(shift))) * np.uint64(factor)
    return values ^ (values >> np.uint64(31))


def _hashed(encodings: list[np.ndarray], count: int) -> np.ndarray:
    """Hash each row's types. A number counts by which side of 0.5 its encoding lies on, so a flag is kept whole."""
    hashes = np.zeros(count, np.uint64)
    for encoding in encodings:
        codes = encoding.argmax(1) + encoding.any(1) if encoding.dtype == bool else encoding[:, 0] > 0.5
        hashes = mixed(hashes + codes.astype(np.uint64))
    return hashes


def _column(attributes: Attributes, attribute: Attribute, count: int, of: str) -> np.ndarray:
    if attribute.name not in attributes and count:
        raise InputError(f"the model was trained with the {of} attribute {quoted(attribute.name)}, and no {of} has it")
    return attributes.get(attribute.name, np.zeros(0))


def _describe(attributes: Attributes, max_types: int, centred: bool) -> list[Attribute]:
    """Text is a type, and so are whole numbers with few distinct values, unless they are weights.

    An attribute that is the same everywhere is left out, and so is text that never repeats, such as a name.
    """
    described = []
    for name, values in attributes.items():
        codes, distinct = pd.factorize(values)
        if len(distinct) + (codes < 0).any() < 2:
            continue
        if all(isinstance(value, Real) for value in distinct.tolist()):
            numbers = distinct.astype(np.float64)[codes[codes >= 0]]
            if not np.isfinite(numbers).all():
                raise InputError(f"the attribute {quoted(name)} has a value that is not finite")
            # Features such as PyG's x[0], x[1] are often one-hot already.
            is_number = name.endswith("weight") or (name.endswith("]") and len(distinct) == 2)
            if len(distinct) > max_types or (numbers % 1).any() or is_number:
                mean = float(numbers.mean()) if centred and len(distinct) > 2 else 0.0
                scale = np.abs(numbers).max() if len(distinct) <= 2 else np.sqrt(np.square(numbers - mean).mean())
                described.append(Attribute(name, None, mean, float(scale) or 1.0))
                continue
        counts = pd.Series(np.bincount(codes[codes >= 0])).groupby(list(map(_spelled, distinct.tolist()))).sum()
        if types := counts[counts > 1].sort_values(ascending=False, kind="stable").index[:max_types].tolist():
            described.append(Attribute(name, types))
    return described


def _spelled(value: Any) -> str:
    return as_text(int(value) if isinstance(value, bool) else value)
