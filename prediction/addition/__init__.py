"""Adds handwritten numbers by a program whose parts are learned from sums alone."""
