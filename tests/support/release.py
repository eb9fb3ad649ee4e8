"""The fixtures that `released/record.py` wrote, running on an earlier release."""

import json

from support.paths import ROOT

RELEASE = ROOT / "tests" / "released" / "8d37491"


def recorded(name):
    return json.loads((RELEASE / f"{name}.json").read_text())
