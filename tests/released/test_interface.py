"""Everything public in a release is still there. `record.py` wrote the JSON files, running on that release."""

import pytest

from released import surface
from support.release import every_release, recorded

# The changes that CHANGELOG.md tells users about.
WITH_UPGRADE_STEP = {f"/solver {problem} learned/default: True became False" for problem in ("qubo", "ising")}


@every_release
@pytest.mark.parametrize("part", ["library", "commands"])
def test_released_names_flags_and_defaults_are_kept(release, part):
    assert surface.lacking(recorded(release, part), getattr(surface, part)()) == []


@every_release
def test_released_routes_fields_solvers_and_metrics_are_kept(release, api):
    changes = surface.lacking(recorded(release, "http"), surface.http(api))
    assert set(changes) <= WITH_UPGRADE_STEP


def test_the_comparison_notices_a_removal_or_a_change_and_allows_an_addition():
    released = {"kept": [1, 2], "changed": {"default": 1}, "removed": {}}
    current = {"kept": [3, 2, 1], "changed": {"default": 2}, "added": {}}
    assert surface.lacking(released, current) == ["/removed", "/changed/default: 1 became 2"]
