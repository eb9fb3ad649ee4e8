"""Solvers and helpers that work for any problem."""
