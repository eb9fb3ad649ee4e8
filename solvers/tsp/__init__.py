"""Solvers and a bound for the TSP."""
