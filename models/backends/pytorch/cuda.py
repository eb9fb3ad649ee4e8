"""Everything that the replicas do differently on CUDA than on torch's CPU device."""

import math
from collections.abc import Callable
from functools import cache

import torch


def replayable(function: Callable[[], None], device: torch.device) -> Callable[[], None]:
    """On CUDA, call the function once and then capture it in a CUDA graph, which replays its kernels in one launch.

    The function must read and write the same tensors on every call, and must never wait for the device.
    """
    return _Captured(function) if device.type == "cuda" else function


def wait(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.synchronize()


def free_bytes(device: torch.device) -> float:
    """The memory that new tensors can use, which includes what torch's allocator has cached."""
    if device.type != "cuda":
        return math.inf
    return torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved() - torch.cuda.memory_allocated()


class _Captured:
    def __init__(self, function: Callable[[], None]) -> None:
        self._function = function  # the graph has only the addresses of the tensors, so this keeps them alive
        self._graph, stream = torch.cuda.CUDAGraph(), _capture_stream()
        # The first call does the lazy set-up that is not allowed during a capture.
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            function()
        torch.cuda.current_stream().wait_stream(stream)
        with torch.cuda.graph(self._graph, stream=stream):
            function()

    def __call__(self) -> None:
        self._graph.replay()


@cache
def _capture_stream() -> torch.cuda.Stream:
    """All captures share one stream, because torch keeps a cuBLAS workspace for each stream that it has used."""
    return torch.cuda.Stream()
