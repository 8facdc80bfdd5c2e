"""Which devices this machine has."""

import ctypes
import os

from graphshot.errors import GraphshotError


def resolve_devices(device: str) -> list[str]:
    """The devices that ``auto``, ``cpu``, ``cuda`` or ``cuda:N`` stands for."""
    if device == "cpu":
        return ["cpu"]
    gpus = [f"cuda:{index}" for index in range(_count_gpus())]
    if device in gpus:
        return [device]
    if device == "auto" or (device == "cuda" and gpus):
        return gpus or ["cpu"]
    choices = ", ".join(["auto", "cpu", *gpus])
    raise GraphshotError(f"This machine has no device {device!r}. Pass --device with: {choices}.")


def resolve_device(device: str) -> str:
    return resolve_devices(device)[0]


def count_cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _count_gpus() -> int:
    try:
        ctypes.CDLL("libcuda.so.1")  # With no driver, skip the seconds that importing torch takes.
    except OSError:
        return 0
    import torch

    return torch.cuda.device_count()
