"""Instances, readers and generators; for each problem, its rules and its decision process."""
