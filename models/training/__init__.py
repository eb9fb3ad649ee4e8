"""N-step Q-learning. Needs the `torch` extra."""
