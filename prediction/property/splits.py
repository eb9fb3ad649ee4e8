"""Chooses the graphs to validate on."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from rdkit import Chem
from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

from greedyq.prediction.property.graphs import Graphs, Integers, starts
from greedyq.problems.errors import InputError

SplitKind = Literal["random", "scaffold"]

_FOLDS = 10


class Split(NamedTuple):
    training: Integers
    validation: Integers


def random_splits(truth: np.ndarray, seed: int) -> list[Split]:
    """Each split validates on a different tenth of the graphs, which spans the target's values evenly."""
    shuffled = np.random.default_rng(seed).permutation(len(truth))
    ranked, folds = shuffled[np.argsort(truth[shuffled], kind="stable")], min(_FOLDS, len(truth))
    held = [np.arange(len(truth)) % folds == (fold + folds // 2) % folds for fold in range(folds)]
    return [Split(ranked[~mask], ranked[mask]) for mask in held]


def scaffold_splits(graphs: Graphs, seed: int) -> list[Split]:
    """Each split validates on about a tenth of the molecules, whose Bemis-Murcko scaffolds no other molecule has.

    A scaffold of more than a tenth of the molecules is always trained on, unless there is no smaller one.
    """
    if not graphs.molecules:
        raise InputError("split: only molecules have scaffolds, and these are graphs")
    names = [MurckoScaffoldSmiles(mol=Chem.Mol(structure)) for structure in graphs.structures]
    scaffolds = pd.factorize(np.array(names, object))[0]
    sizes = np.bincount(scaffolds)
    if len(sizes) < 2:
        raise InputError("split: all the molecules have the same scaffold, or no ring, so none can be held out")
    tenth = max(len(graphs) // _FOLDS, sizes.min())
    small = np.random.default_rng(seed).permutation(np.flatnonzero(sizes <= tenth))
    fold_of = np.full(len(sizes), -1)
    fold_of[small] = starts(sizes[small]) // tenth
    folds = fold_of[scaffolds]
    return [Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(folds.max() + 1)]
