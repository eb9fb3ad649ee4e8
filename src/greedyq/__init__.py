"""Checked answers for routes, fleets, covers, cuts, groups and QUBOs, and predictions on graphs.

The names below are the public interface. Each is imported on first use, so that `import greedyq` is quick.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from greedyq.prediction.library import fit
    from greedyq.prediction.library import load_model
    from greedyq.problems.errors import InputError
    from greedyq.problems.errors import InputWarning
    from greedyq.service.schemas.responses import Batch
    from greedyq.service.schemas.job import Job
    from greedyq.service.schemas.responses import Progress
    from greedyq.service.sdk.client import BatchHandle
    from greedyq.service.sdk.client import Client
    from greedyq.service.sdk.client import JobHandle
    from greedyq.service.sdk.errors import ServiceError
    from greedyq.service.sdk.sampler import Sampler
    from greedyq.service.sdk.solve import solve

__version__ = "0.2.0"
__all__ = [
    "Batch",
    "BatchHandle",
    "Client",
    "InputError",
    "InputWarning",
    "Job",
    "JobHandle",
    "Progress",
    "ServiceError",
    "fit",
    "load_model",
    "solve",
]
if find_spec("dimod"):  # otherwise `from greedyq import *` would fail without that optional package
    __all__ += ["Sampler"]

_HOMES = {
    "prediction.library": ("fit", "load_model"),
    "problems.errors": ("InputError", "InputWarning"),
    "service.schemas.job": ("Job",),
    "service.schemas.responses": ("Batch", "Progress"),
    "service.sdk.client": ("BatchHandle", "Client", "JobHandle"),
    "service.sdk.errors": ("ServiceError",),
    "service.sdk.sampler": ("Sampler",),
    "service.sdk.solve": ("solve",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"greedyq.{home}"), name)
    raise AttributeError(f"module 'greedyq' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
