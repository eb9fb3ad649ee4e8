"""The Q-network and its two backends, greedy decoding, checkpoint files and training."""
