"""Choosing a device, with a mock for the driver."""

import platform
import sys

import pytest
import torch

from graphshot.errors import GraphshotError
from graphshot.pipeline import devices
from graphshot.pipeline.devices import resolve_device, resolve_devices


@pytest.fixture
def cards(monkeypatch):
    """The capabilities of the cards, under a torch for CUDA 13."""
    found = []
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(devices, "cuda_driver", lambda: "12.2")
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch.cuda, "init", lambda: None)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(found))
    monkeypatch.setattr(torch.cuda, "get_device_capability", found.__getitem__)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_86", "compute_120"])
    devices._warn_once.cache_clear()
    return found


def test_a_card_that_torch_has_no_code_for_is_left_out(cards):
    assert resolve_devices("auto") == ["cpu"]
    cards += [(7, 0), (8, 9), (9, 0), (13, 0)]
    assert resolve_devices("auto") == resolve_devices("cuda") == ["cuda:1", "cuda:3"]
    with pytest.raises(GraphshotError, match=r"sm_70.*with: auto, cpu, cuda:1, cuda:3\."):
        resolve_devices("cuda:0")
    with pytest.raises(GraphshotError, match="no device 'cuda:4'"):
        resolve_devices("cuda:4")


def test_an_old_driver_leaves_the_work_to_the_cpu_and_says_so(cards, monkeypatch):
    def init():
        raise RuntimeError("The NVIDIA driver on your system is too old (found 12020). Please…")

    cards.append((9, 0))
    monkeypatch.setattr(torch.cuda, "init", init)
    monkeypatch.setattr(devices.log, "warning", (said := []).append)
    assert resolve_devices("auto") == resolve_devices("auto") == ["cpu"]
    assert len(said) == 1 and "too old (found 12020). Update the NVIDIA driver" in said[0]
    with pytest.raises(GraphshotError, match="too old"):
        resolve_devices("cuda")


def test_a_torch_for_the_cpu_is_named(cards, monkeypatch):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    assert resolve_devices("auto") == ["cpu"]
    with pytest.raises(GraphshotError, match="built for the CPU alone"):
        resolve_devices("cuda")


def test_apples_gpu_runs_backbones_and_trains_when_asked(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert resolve_devices("auto") == ["mps"]
    assert (resolve_device("auto"), resolve_device("mps")) == ("cpu", "mps")


def test_windows_is_pointed_to_wsl(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(GraphshotError, match="WSL"):
        resolve_devices("cpu")
