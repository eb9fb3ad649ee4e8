"""Weighted dominating set, written with the import paths and names of release 8d37491. Do not update it."""
