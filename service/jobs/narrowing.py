"""Stores a large array in the smallest type that holds its values exactly. Most weights are small whole numbers."""

import numpy as np

_MIN_BYTES = 2**16  # a smaller array is not worth the test
_NARROW_TYPES = np.int8, np.int16, np.int32
_BLOCK = 2**15  # values whose temporary copies stay in the CPU cache


def narrowed(array: np.ndarray) -> np.ndarray:
    """Return the array itself, or a copy from which `astype` restores it."""
    if array.nbytes < _MIN_BYTES or array.dtype.kind not in "if":
        return array
    values = array.reshape(-1)
    if not _are_whole(values[:100]):
        return array
    low, high = values.min(), values.max()
    for kind in _NARROW_TYPES:
        if np.dtype(kind).itemsize < array.itemsize and np.iinfo(kind).min <= low and high <= np.iinfo(kind).max:
            blocks = (values[start : start + _BLOCK] for start in range(0, len(values), _BLOCK))
            return array.astype(kind) if all(map(_are_whole, blocks)) else array
    return array


def _are_whole(values: np.ndarray) -> bool:
    return values.dtype.kind == "i" or bool((values == np.rint(values)).all())
