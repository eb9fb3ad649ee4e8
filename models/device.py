"""Chooses the device for the Q-network. Run as a program, it exits with an error message if CUDA is unusable."""

import sys
from importlib.util import find_spec
from typing import Literal

Device = Literal["auto", "cpu", "cuda"]


class DeviceError(RuntimeError):
    """The device that was asked for cannot be used."""


def has_torch() -> bool:
    return find_spec("torch") is not None and find_spec("torch_geometric") is not None


def resolve_device(device: Device) -> Literal["cpu", "cuda"]:
    """Resolve "auto" to CUDA if it is usable, else to the CPU. Raise DeviceError for "cuda" if it is not."""
    if device == "cpu":
        return "cpu"
    reason = "the `torch` extra is not installed"
    if has_torch():
        import torch

        if torch.cuda.is_available():
            return "cuda"
        reason = "torch finds no CUDA GPU"
    if device == "cuda":
        raise DeviceError(f"--device cuda cannot be used: {reason}")
    return "cpu"


def gpu_responds() -> bool:
    """Whether this process can still run a kernel on the GPU. After most CUDA errors it never can again."""
    import torch

    try:
        return torch.ones(2, device="cuda").sum().item() == 2
    except torch.OutOfMemoryError:
        return True  # the one error that leaves the process usable
    except RuntimeError:
        return False


if __name__ == "__main__":
    try:
        resolve_device("cuda")
    except DeviceError as error:
        sys.exit(str(error))
