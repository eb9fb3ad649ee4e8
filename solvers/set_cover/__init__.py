"""Solvers for set cover."""
