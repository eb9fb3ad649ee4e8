"""The instances that a benchmark runs on."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from greedyq.problems.base import Instance, Problem
from greedyq.problems.errors import InputError, quoted
from greedyq.problems.limits import Limits
from greedyq.problems.readers.detect import read_file
from greedyq.problems.readers.options import ReadOptions
from greedyq.problems.trainable import TrainableProblem

# Documentation and checkpoints, which may share a folder with the instances.
_SKIPPED_STEMS = ("readme", "license", "licence")
_SKIPPED_SUFFIXES = (".md", ".safetensors", ".snapshot")


class Suite(NamedTuple):
    problem: Problem[Any]
    title: str
    instances: dict[str, Instance]
    warnings: list[str]


def generated(problem: TrainableProblem[Any], family: str | None, nodes: int, count: int, seed: int) -> Suite:
    """Generate `count` instances of a family, or with `Problem.classic` (as in the S2V-DQN paper) if none is given.

    The random stream is separate from those of the training and validation instances.
    """
    if family not in (None, *problem.families):
        raise InputError(f"--family: {problem.name} has {', '.join(dict.fromkeys(problem.families))}")
    rng = np.random.default_rng([seed, *b"bench"])
    draws = (problem.generate(rng, family, nodes) if family else problem.classic(rng, nodes) for _ in range(count))
    title = f"{count} {family or problem.classic_name} instances of {nodes:,} nodes"
    return Suite(problem, title, {str(number): instance for number, instance in enumerate(draws, 1)}, [])


def from_folder(problem: Problem[Any], folder: Path, options: Any = None) -> Suite:
    """Read every file in the folder except hidden files, documentation and checkpoints, before any is solved."""
    paths, skipped = {}, []
    for path in sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith(".")):
        if path.stem.lower() in _SKIPPED_STEMS or path.suffix.lower() in _SKIPPED_SUFFIXES:
            skipped.append(f"{quoted(path.name)}: skipped, because its name suggests documentation or a checkpoint.")
        else:
            paths[path.name] = path
    if not paths:
        raise InputError(f"{folder} holds no graph files")
    suite = from_files(problem, paths, options)
    return suite._replace(warnings=skipped + suite.warnings)


def from_files(problem: Problem[Any], paths: Mapping[str, Path], options: Any = None) -> Suite:
    """Read each file. The keys name the instances, and `options` is the problem's own, if any are set."""
    options = options or problem.formats.load("options")()
    instances, warnings = {}, []
    for name, path in paths.items():
        try:
            source = read_file(path.read_bytes(), ReadOptions(problem, Limits()))
            if not len(source.labels):
                raise InputError("the graph is empty: it has no nodes")
            instances[name] = problem.build_instance(source, options, Limits())
        except InputError as error:
            raise InputError(f"{quoted(name)}: correct it or move it out of the folder: {error}") from error
        warnings += [f"{quoted(name)}: {warning}" for warning in source.warnings]
    return Suite(problem, f"{len(instances)} files", instances, warnings)
