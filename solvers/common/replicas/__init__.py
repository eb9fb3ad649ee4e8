"""The search that anneals replicas of a spin system by an update rule. Max cut and vertex cover both use it."""
