"""Finds the constraints that a QUBO holds as penalties, and searches with moves that keep them."""
