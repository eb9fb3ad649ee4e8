"""Solvers and a bound for max cut."""
