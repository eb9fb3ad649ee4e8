"""Morgan fingerprints, and how alike two molecules are by them."""

from collections.abc import Sequence

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator

from greedyq.prediction.property.features import mixed
from greedyq.prediction.property.graphs import ranges

BITS = 2048
_RADIUS = 2


def fingerprints(structures: Sequence[bytes]) -> np.ndarray:
    """Return [molecules, BITS / 8] packed bits. Each repeat of a substructure sets a bit of its own."""
    generator = rdFingerprintGenerator.GetMorganGenerator(_RADIUS)
    packed = np.empty((len(structures), BITS // 8), np.uint8)
    for row, structure in enumerate(structures):
        found = generator.GetSparseCountFingerprint(Chem.Mol(structure)).GetNonzeroElements()
        counts = np.array(list(found.values()))
        keys = (np.array(list(found)) << 24).repeat(counts) + ranges(np.zeros_like(counts), counts)
        bits = np.zeros(BITS, np.bool_)
        bits[mixed(keys.astype(np.uint64)) % np.uint64(BITS)] = True
        packed[row] = np.packbits(bits)
    return packed


def tanimoto(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return [some, others]: the share of the bits set in either fingerprint that are set in both."""
    left = np.unpackbits(some, axis=1).astype(np.float32)
    right = np.unpackbits(others, axis=1).astype(np.float32)
    both = left @ right.T
    return both / (left.sum(1)[:, None] + right.sum(1) - both)
