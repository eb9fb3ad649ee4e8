"""Runs a learned `UpdateRule` on a GPU, in Triton kernels. Importing a module here needs torch and Triton."""
