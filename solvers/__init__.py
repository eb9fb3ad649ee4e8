"""The learned policy, the baselines, and the comparison between them."""
