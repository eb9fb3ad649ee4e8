"""Building blocks for numba kernels: decorators, array types, SIMD, random numbers and the clock."""
