"""Reads, runs and reports on a job. Nothing here uses Redis or HTTP."""
