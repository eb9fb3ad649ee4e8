"""Compatibility with earlier releases. Never remove these tests or change their recorded fixtures."""
