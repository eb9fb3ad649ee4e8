"""Code written to a release's guide to adding a problem still runs.

Each test uses a process of its own, since importing an old path adds the old names to today's classes.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import greedyq
from released import surface
from support.paths import ROOT
from support.release import recorded

LIST_MEMBERS = """
import json, pkgutil, sys
from released.surface import members
print(json.dumps({path: sorted(members(pkgutil.resolve_name(f"greedyq.{path}"))) for path in sys.argv[1:]}))
"""

MIXIN = """
import json
from greedyq.problems.problem import *
from greedyq.problems.set_cover.rules import SetCover

class Capping:
    def tempered(self, instance):
        return "capped"

class Mine(Capping, SetCover):
    pass

print(json.dumps([Mine().cap_costs(None), Pace(1, 2), Mine.takes_sets]))
"""

# The one part that such code has to move: these lines were in solvers/registry.py.
SOLVER_LIST = """
from greedyq.solvers.common.entries import policy_and_searches
from greedyq.solvers.registry import Solver, Toolkit

TOOLKIT = Toolkit("guards.methods:GuardSearch", "guards.methods:bounds")
SOLVERS = (
    *policy_and_searches("guards"),
    Solver("guards", "greedy", "greedy:solve", ""),
    Solver("guards", "prior", "unlearned:solve", ""),
    Solver("guards", "ortools", "guards.methods:or_tools", "", "library"),
)
"""

# It collects training experience, but ships zero weights: gradient steps would only add the time to import torch.
TRAIN_AND_SOLVE = """
from dataclasses import asdict
from itertools import repeat
from pathlib import Path

import numpy as np

import greedyq
from greedyq.models.architecture import Architecture
from greedyq.models.decoding import prior_scores
from greedyq.models.files import write_arrays
from greedyq.models.training.config import Config
from greedyq.models.training.experience import experience
from greedyq.problems.registry import PROBLEMS
from greedyq.solvers.training.teacher import teacher_for

problem, config, rng = PROBLEMS["guards"], Config("guards"), np.random.default_rng(0)
first = next(experience(config, repeat(problem.classic(rng, 20)), teacher_for(problem), prior_scores, rng, True))
assert first.agreeing.any() and first.trial.n_step_return < 0

shapes = Architecture(problem.environment.observation_specs[-1], config.width, config.rounds).shapes()
card = dict(problem="guards", feature_version=1, config=asdict(config), command="", training_range={}, validation={})
weights = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
write_arrays(Path(greedyq.__path__[0], "checkpoints/guards.safetensors"), weights, card)

path = {"edges": [[node, node + 1] for node in range(8)], "nodes": list(range(9)), "node_weights": [2] * 9}
print(greedyq.solve(path, "guards", work_limit=100_000, explain=True, draw=True).model_dump_json())
"""


def last_line_of(code, *arguments, search_path):
    paths = os.pathsep.join(filter(None, [str(search_path), os.environ.get("PYTHONPATH")]))
    command = sys.executable, "-P", "-c", code, *arguments
    ended = subprocess.run(command, env=os.environ | {"PYTHONPATH": paths}, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout.splitlines()[-1])


def test_every_name_in_the_guides_modules_is_still_there():
    released = recorded("guide_modules")
    assert surface.lacking(released, last_line_of(LIST_MEMBERS, *released, search_path=ROOT / "tests")) == []


def test_a_problem_with_the_old_names_needs_only_its_own_files_and_a_registry_line(tmp_path):
    package = shutil.copytree(greedyq.__path__[0], tmp_path / "greedyq")
    shutil.copytree(Path(__file__).with_name("guide_problem"), package, dirs_exist_ok=True)
    (package / "solvers/guards/__init__.py").write_text(SOLVER_LIST)
    registry = package / "problems/registry.py"
    registry.write_text(registry.read_text().replace("_CLASSES = (", '_CLASSES = (\n    "guards.rules:Guards",'))

    job = last_line_of(TRAIN_AND_SOLVE, search_path=tmp_path)
    objectives = {result["solver"]: result["objective"] for result in job["results"]}
    assert objectives == dict.fromkeys(["learned", "learned_search", "greedy", "prior", "ortools"], 6)
    assert (job["best"]["optimal"], job["best"]["solution"], job["warnings"]) == (True, [1, 4, 7], [])
    assert job["explanation"]["solvers"][0]["steps"][-1]["edges_left"] == 0
    assert len(job["drawing"]["points"]) == 9


def test_a_star_import_and_an_old_method_name_on_a_mixin_work():
    assert last_line_of(MIXIN, search_path=ROOT / "tests") == ["capped", [1, 2], True]
