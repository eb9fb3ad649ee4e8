"""Chooses the device for the Q-network. Run as a program, it exits with an error message if CUDA is unusable."""

import contextlib
import ctypes
import logging
import sys
import warnings
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

Device = Literal["auto", "cpu", "cuda"]

logger = logging.getLogger("greedyq.device")

_CUDA = "cuda"  # the first GPU that the process can see
_NO_TORCH = "the `torch` extra is not installed"
_NO_GPU = "torch finds no CUDA GPU"


class DeviceError(RuntimeError):
    """The device that was asked for cannot be used."""


def has_torch() -> bool:
    return find_spec("torch") is not None and find_spec("torch_geometric") is not None


def has_gpu_driver() -> bool:
    """Whether NVIDIA's driver or AMD's is installed. If not, there is no need to spend seconds on importing torch."""
    with contextlib.suppress(OSError):
        return bool(ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"))
    return Path("/dev/kfd").exists()


def resolve_device(device: Device) -> Literal["cpu", "cuda"]:
    """Resolve "auto" to CUDA if it is usable, else to the CPU. Raise DeviceError for "cuda" if it is not."""
    if device == "cpu":
        return "cpu"
    if (fault := _gpu_fault() if has_torch() else _NO_TORCH) is None:
        return "cuda"
    if device == "cuda":
        raise DeviceError(f"--device cuda cannot be used: {fault}")
    if fault not in (_NO_TORCH, _NO_GPU):
        logger.warning("the CPU is used, because %s", fault)
    return "cpu"


@cache
def _gpu_fault() -> str | None:
    """Say why CUDA cannot be used, or return None once the GPU has computed a product correctly.

    torch also lists a card that is too old for its kernels, or that another process holds exclusively.
    """
    import torch

    with warnings.catch_warnings(record=True, action="always") as complaints:
        if not torch.cuda.is_available():  # torch warns if the cause is the driver
            return f"CUDA did not start: {complaints[0].message}" if complaints else _NO_GPU
    try:
        ones = torch.ones(8, 8, device=_CUDA)
        if (total := (ones @ ones).relu().sum().item()) != 8**3:  # cuBLAS, and then torch's own kernels
            raise RuntimeError(f"it computed {total} instead of {8**3}")
    except Exception as error:  # torch raises several types
        return f"the GPU failed a test: {''.join(str(error).strip().splitlines()[:1])}"
    return None


def gpu_responds() -> bool:
    """Whether this process can still run a kernel on the GPU. After most CUDA errors it never can again."""
    import torch

    try:
        return torch.ones(2, device=_CUDA).sum().item() == 2
    except torch.OutOfMemoryError:
        return True  # the one error that leaves the process usable
    except RuntimeError:
        return False


if __name__ == "__main__":
    try:
        resolve_device("cuda")
    except DeviceError as error:
        sys.exit(str(error))
