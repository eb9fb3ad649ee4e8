"""Two implementations of the Q-network's forward pass. The tests check that they give the same values."""
