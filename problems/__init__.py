"""Instances, file readers and generators, and a folder for each problem with its definition and its environment."""
