import warnings

import pytest
import torch

from greedyq.models import device
from greedyq.models.device import DeviceError, resolve_device


@pytest.fixture(autouse=True)
def _forget_the_gpu():
    device._gpu_fault.cache_clear()
    yield
    device._gpu_fault.cache_clear()


def test_cuda_without_a_gpu_is_an_error_and_auto_falls_back(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert resolve_device("auto") == "cpu"
    with pytest.raises(DeviceError, match="no CUDA GPU"):
        resolve_device("cuda")
    assert not caplog.records


def test_a_gpu_that_is_visible_but_runs_no_kernel_is_not_used(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(device, "_CUDA", "cuda:99")  # torch's own error, whether or not this machine has a GPU
    assert resolve_device("auto") == "cpu"
    assert "the CPU is used, because the GPU failed a test" in caplog.text
    with pytest.raises(DeviceError, match="the GPU failed a test"):
        resolve_device("cuda")


def test_a_device_that_computes_correctly_passes_the_test(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(device, "_CUDA", "cpu")
    assert resolve_device("auto") == resolve_device("cuda") == "cuda"


def test_a_driver_that_is_too_old_gives_a_warning_with_torchs_reason(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(warnings.warn("the driver is too old", stacklevel=1)))
    assert resolve_device("auto") == "cpu"
    assert "the driver is too old" in caplog.text
