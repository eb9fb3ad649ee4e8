"""Trains the update rule of the learned search, by an evolution strategy."""
