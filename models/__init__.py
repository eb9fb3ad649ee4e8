"""The Q-network, its two scorers, the greedy loop, checkpoint files and training."""
