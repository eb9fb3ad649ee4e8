"""Installs each top-level folder as a subpackage of `greedyq`. All other settings are in pyproject.toml."""

from setuptools import find_packages, setup

FOLDERS = "checkpoints", "models", "prediction", "problems", "service", "solvers"

found = find_packages(include=[pattern for folder in FOLDERS for pattern in (folder, f"{folder}.*")])
setup(
    packages=["greedyq", *(f"greedyq.{package}" for package in found)],
    package_dir={"greedyq": "src/greedyq", **{f"greedyq.{folder}": folder for folder in FOLDERS}},
)
