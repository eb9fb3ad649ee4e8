"""Turns molecules into graphs with RDKit: heavy atoms are nodes, and bonds are edges."""

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from rdkit import Chem, rdBase

from greedyq.prediction.bad_rows import read_cells
from greedyq.prediction.property.graphs import Graphs, starts
from greedyq.problems.errors import InputError, quoted, warn_caller
from greedyq.problems.readers.table import Table

_ATOM_ATTRIBUTES = "element", "neighbours", "hydrogens", "charge", "aromatic", "rings", "smallest ring"
_STEREO_MARKS = "@", "/", "\\"


def is_smiles(text: str) -> bool:
    with rdBase.BlockLogs():
        return Chem.MolFromSmiles(text) is not None


def read_molecules(cells: Sequence[Any], table: Table) -> Graphs:
    """Each cell is SMILES or an RDKit molecule, in a row of `table`."""
    atoms, bonds, sizes, counts = array("h"), array("q"), [], []
    structures = []

    def add(cell: Any) -> bool:
        """Returns whether the molecule had stereochemistry."""
        molecule = _without_hydrogens(cell) if isinstance(cell, Chem.Mol) else _parse(cell)
        sizes.append(molecule.GetNumAtoms())
        counts.append(molecule.GetNumBonds())
        rings = molecule.GetRingInfo()
        for at in range(sizes[-1]):
            atom = molecule.GetAtomWithIdx(at)
            atoms.extend((atom.GetAtomicNum(), atom.GetDegree(), atom.GetTotalNumHs(), atom.GetFormalCharge()))
            atoms.extend((atom.GetIsAromatic(), rings.NumAtomRings(at), min(rings.MinAtomRingSize(at), 9)))
        for bond in map(molecule.GetBondWithIdx, range(counts[-1])):
            bonds.extend((bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), int(bond.GetBondType())))
        smiles = cell if isinstance(cell, str) else Chem.MolToSmiles(molecule)
        Chem.RemoveStereochemistry(molecule)
        structures.append(molecule.ToBinary())
        return any(mark in smiles for mark in _STEREO_MARKS)

    with rdBase.BlockLogs():
        if with_stereo := sum(read_cells(table, add, cells)):
            warn_caller([f"Stereochemistry is ignored, and is given for {with_stereo:,} of the molecules."])
    atom_rows, bond_rows = np.array(atoms).reshape(-1, len(_ATOM_ATTRIBUTES)), np.array(bonds).reshape(-1, 3)
    return Graphs(
        np.array(sizes),
        np.array(counts),
        bond_rows[:, :2] + starts(np.array(sizes)).repeat(counts)[:, None],
        dict(zip(_ATOM_ATTRIBUTES, atom_rows.T, strict=True)),
        {"bond": bond_rows[:, 2]},
        structures=structures,
    )


def _without_hydrogens(molecule: Any) -> Any:
    try:
        return Chem.RemoveHs(molecule)
    except ValueError as error:
        raise InputError(str(error)) from None


def _parse(cell: Any) -> Any:
    if not isinstance(cell, str) or not (smiles := cell.strip()):
        raise InputError("the SMILES is missing")
    # RDKit would silently drop whatever follows a space, and any character outside ASCII at either end.
    if not smiles.isascii() or len(smiles.partition(" |")[0].split()) > 1:
        raise InputError(f"{quoted(smiles)} is not valid SMILES: it has a space or a character outside ASCII")
    if (molecule := Chem.MolFromSmiles(smiles)) is not None:
        return molecule
    unchecked = Chem.MolFromSmiles(smiles, sanitize=False)
    problems = Chem.DetectChemistryProblems(unchecked) if unchecked else []
    raise InputError(f"{quoted(smiles)} is not valid SMILES" + (f": {problems[0].Message()}" if problems else ""))
