"""Heavy libraries load only where they are needed. import-linter cannot see an import that is made by name."""

import subprocess
import sys

import pytest

SOLVE = "import greedyq; assert greedyq.solve([(1, 2), (2, 3)], 'max_cut', time_limit=60).objective == 2"
BUILD_REQUEST = "from greedyq.service.sdk.request import Request; Request.of([(1, 2)], 'tsp', {})"


@pytest.mark.parametrize(
    ("code", "blocked"),
    [
        ("import greedyq.service.api.app", {"torch", "ortools"}),
        ("import greedyq.service.cli.commands", {"torch", "ortools", "numba"}),
        ("import greedyq.models.training.loop", {"pydantic", "redis", "ortools", "pandas", "fastapi"}),
        (SOLVE, {"redis", "burner_redis", "fastapi", "starlette", "torch"}),
        (BUILD_REQUEST, {"numba", "scipy", "networkx"}),
    ],
    ids=["api", "command", "training", "solve", "client"],
)
def test_heavy_libraries_stay_where_they_are_needed(code, blocked):
    program = f"import sys; sys.modules.update(dict.fromkeys({blocked})); {code}; print('ran')"
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ended.stdout == "ran\n", ended.stderr
