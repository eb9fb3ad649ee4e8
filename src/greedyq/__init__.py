"""Vertex cover, max cut and TSP by a learned greedy policy, beside honest baselines."""

__version__ = "0.1.0"
