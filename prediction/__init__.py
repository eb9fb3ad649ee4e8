"""Learns to predict from a user's table: a graph's property, the next event or fact, or the sum of written numbers."""
