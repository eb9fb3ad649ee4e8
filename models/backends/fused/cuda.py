"""Everything that the replicas do differently on CUDA than on torch's CPU device."""

import math
from collections.abc import Callable
from functools import cache

import torch


def replayable(function: Callable[[], None], device: str) -> Callable[[], None]:
    """On CUDA, call the function once and then capture it in a CUDA graph, which replays its kernels in one launch.

    The function must use the same tensors on every call, and must never wait for the device. The graph has only their
    addresses, so the caller must keep them alive.
    """
    if not _is_cuda(device):
        return function
    graph, stream = torch.cuda.CUDAGraph(), _capture_stream()
    # The first call compiles the kernels and sets up cuBLAS, which is not allowed during a capture.
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        function()
    torch.cuda.current_stream().wait_stream(stream)
    # In the default mode, a call to CUDA on any other thread of the process would spoil the capture.
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        function()
    return graph.replay


def wait(device: str) -> None:
    if _is_cuda(device):
        torch.cuda.current_stream().synchronize()


def processors(device: str) -> int:
    return torch.cuda.get_device_properties(device).multi_processor_count if _is_cuda(device) else 1


def free_bytes(device: str) -> float:
    """The memory that new tensors can use, which includes what torch's allocator has cached."""
    if not _is_cuda(device):
        return math.inf
    return torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved() - torch.cuda.memory_allocated()


def _is_cuda(device: str) -> bool:
    return torch.device(device).type == "cuda"


@cache
def _capture_stream() -> torch.cuda.Stream:
    """All captures share one stream, because torch keeps a cuBLAS workspace for each stream that it has used."""
    return torch.cuda.Stream()
