"""Joins observations into one batch of tensors."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from greedyq.models.architecture import Form
from greedyq.problems.environment import Observation
from greedyq.problems.graph import mirrored_arcs
from greedyq.problems.kernels.arrays import indices


class Matrix(NamedTuple):
    """The arcs as a sparse matrix, for the mean-field form."""

    couplings: Tensor  # sparse [nodes * channels, nodes]; row i * channels + c has node i's arcs on channel c
    transposed: Tensor | None  # its transpose, for the backward pass; None if gradients are off


class Arcs(NamedTuple):
    """The arcs as a list, for the belief-propagation form."""

    sources: Tensor  # [arcs], the node that sends
    targets: Tensor  # [arcs], the node that receives
    reverse: Tensor  # [arcs], the arc in the opposite direction
    couplings: Tensor  # [arcs, channels]


class Batch(NamedTuple):
    """Several observations as one disjoint union of graphs. `Observation` explains the fields that it shares."""

    node_features: Tensor  # [nodes, node_features]
    node_scale: Tensor  # [nodes]
    node_graph: Tensor  # [nodes], the index of each node's observation
    links: Matrix | Arcs
    action_nodes: Tensor  # [actions, 2]
    action_features: Tensor  # [actions, action_features]
    action_scale: Tensor  # [actions]
    action_error_logit: Tensor  # [actions]
    action_penalty: Tensor  # [actions]
    action_graph: Tensor  # [actions], the index of each action's observation
    base_value: Tensor  # [graphs]


def collate(observations: Sequence[Observation], device: torch.device, form: Form) -> Batch:
    def joined(field: str) -> np.ndarray:
        return np.concatenate([getattr(state, field) for state in observations])

    def tensor(array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(device)

    sizes = np.array([len(state.node_scale) for state in observations], np.int32)
    starts = np.cumsum(sizes, dtype=np.int32) - sizes
    graphs = np.arange(len(observations))
    action_graph = graphs.repeat([len(state.action_scale) for state in observations])
    degrees = np.concatenate([np.diff(state.offsets) for state in observations])
    sources = joined("neighbors") + starts.repeat([len(state.neighbors) for state in observations])
    return Batch(
        tensor(joined("node_features")),
        tensor(joined("node_scale")),
        tensor(graphs.repeat(sizes)),
        link(degrees, sources, joined("couplings"), device, form),
        tensor(joined("action_nodes").astype(np.int64) + starts[action_graph, None]),
        tensor(joined("action_features")),
        tensor(joined("action_scale")),
        tensor(joined("action_error_logit")),
        tensor(joined("action_penalty")),
        tensor(action_graph),
        tensor(np.array([state.base_value for state in observations], np.float32)),
    )


def link(
    degrees: np.ndarray, sources: np.ndarray, couplings: np.ndarray, device: torch.device, form: Form
) -> Matrix | Arcs:
    """Lay out arcs for this form of structure2vec. They are sorted by target, and `degrees` counts each node's."""

    def tensor(array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(device)

    def sparse(matrix: csr_array) -> Tensor:
        with warnings.catch_warnings(action="ignore"):  # torch warns that its sparse CSR support is in beta
            offsets, columns, values = map(tensor, (matrix.indptr, matrix.indices, matrix.data))
            return torch.sparse_csr_tensor(offsets, columns, values, matrix.shape, check_invariants=False)

    size, channels = len(degrees), couplings.shape[1]
    targets = np.arange(size, dtype=np.int32).repeat(degrees)
    if form == "mean_field":
        rows = targets[:, None] * channels + np.arange(channels, dtype=np.int32)
        matrix = csr_array((couplings.ravel(), (rows.ravel(), sources.repeat(channels))), (size * channels, size))
        matrix.eliminate_zeros()
        return Matrix(sparse(matrix), sparse(matrix.T.tocsr()) if torch.is_grad_enabled() else None)
    reverse = mirrored_arcs(indices(np.append(0, degrees.cumsum())), sources)
    return Arcs(tensor(sources).long(), tensor(targets).long(), tensor(reverse).long(), tensor(couplings))
