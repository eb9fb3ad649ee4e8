"""Turns molecules into graphs with RDKit: heavy atoms are nodes, and bonds are edges."""

from array import array
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from rdkit import Chem, rdBase

from greedyq.prediction.property.graphs import Graphs, starts
from greedyq.problems.errors import InputError, quoted

_ATOM_ATTRIBUTES = "element", "neighbours", "hydrogens", "charge", "aromatic", "rings", "smallest ring"


def is_smiles(text: str) -> bool:
    with rdBase.BlockLogs():
        return Chem.MolFromSmiles(text) is not None


def read_molecules(cells: Sequence[Any], place: Callable[[int], str]) -> Graphs:
    """Each cell is SMILES or an RDKit molecule."""
    atoms, bonds, sizes, counts = array("h"), array("q"), [], []
    with rdBase.BlockLogs():
        for row, cell in enumerate(cells):
            try:
                molecule = Chem.RemoveHs(cell) if isinstance(cell, Chem.Mol) else _parse(cell)
            except ValueError as error:
                raise InputError(f"{place(row)}: {error}") from None
            sizes.append(molecule.GetNumAtoms())
            counts.append(molecule.GetNumBonds())
            rings = molecule.GetRingInfo()
            for at in range(sizes[-1]):
                atom = molecule.GetAtomWithIdx(at)
                atoms.extend((atom.GetAtomicNum(), atom.GetDegree(), atom.GetTotalNumHs(), atom.GetFormalCharge()))
                atoms.extend((atom.GetIsAromatic(), rings.NumAtomRings(at), min(rings.MinAtomRingSize(at), 9)))
            for bond in map(molecule.GetBondWithIdx, range(counts[-1])):
                bonds.extend((bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), int(bond.GetBondType())))
    atom_rows, bond_rows = np.array(atoms).reshape(-1, len(_ATOM_ATTRIBUTES)), np.array(bonds).reshape(-1, 3)
    return Graphs(
        np.array(sizes),
        np.array(counts),
        bond_rows[:, :2] + starts(np.array(sizes)).repeat(counts)[:, None],
        dict(zip(_ATOM_ATTRIBUTES, atom_rows.T, strict=True)),
        {"bond": bond_rows[:, 2]},
        molecules=True,
    )


def _parse(cell: Any) -> Any:
    if not isinstance(cell, str) or not (smiles := cell.strip()):
        raise ValueError("the SMILES is missing")
    # RDKit would silently drop whatever follows a space, and any character outside ASCII at either end.
    if not smiles.isascii() or len(smiles.partition(" |")[0].split()) > 1:
        raise ValueError(f"{quoted(smiles)} is not valid SMILES: it has a space or a character outside ASCII")
    if (molecule := Chem.MolFromSmiles(smiles)) is not None:
        return molecule
    unchecked = Chem.MolFromSmiles(smiles, sanitize=False)
    problems = Chem.DetectChemistryProblems(unchecked) if unchecked else []
    raise ValueError(f"{quoted(smiles)} is not valid SMILES" + (f": {problems[0].Message()}" if problems else ""))
