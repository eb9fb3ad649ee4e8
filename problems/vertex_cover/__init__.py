"""Minimum vertex cover."""
