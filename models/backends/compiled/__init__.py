"""The forward pass in numba, which CPU workers use. It needs no torch."""
