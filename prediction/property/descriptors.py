"""RDKit's descriptors of a whole molecule, such as its weight, its polar surface and its counts of groups."""

import math
from collections.abc import Sequence

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import Descriptors

_FUNCTIONS = dict(Descriptors.descList)
# `qed` is a formula of other descriptors and of alerts, and takes a quarter of the time.
NAMES = [name for name in _FUNCTIONS if name != "qed"]
# The time of some descriptors grows with the cube of the atoms, and that of `Ipc` with their fourth power.
_MAX_ATOMS = 400
_MAX_ATOMS_OF = {"Ipc": 100, "AvgIpc": 100}
_LARGEST = 1e30  # fits in float32


def describe(structures: Sequence[bytes], names: Sequence[str]) -> np.ndarray:
    """Return [molecules, names]. A value that RDKit cannot give, such as a metal's partial charge, is NaN."""
    values = np.empty((len(structures), len(names)))
    with rdBase.BlockLogs(), np.errstate(all="ignore"):
        for row, structure in enumerate(structures):
            molecule = Chem.Mol(structure)
            atoms = molecule.GetNumAtoms()
            values[row] = [
                _value(name, molecule) if atoms <= _MAX_ATOMS_OF.get(name, _MAX_ATOMS) else math.nan for name in names
            ]
    return values.clip(-_LARGEST, _LARGEST).astype(np.float32)


def _value(name: str, molecule: Chem.Mol) -> float:
    try:
        return _FUNCTIONS[name](molecule)
    except (ArithmeticError, LookupError, RuntimeError, ValueError):  # another release of RDKit may also lack the name
        return math.nan
