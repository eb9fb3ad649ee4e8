"""Predicts a number or a class for a whole graph or molecule."""
