"""N-step Q-learning, which needs the `torch` extra. `search/` trains the search's update rule, and does not."""
