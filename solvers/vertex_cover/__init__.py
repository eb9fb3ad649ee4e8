"""Solvers and a bound for vertex cover."""
