"""Which devices this machine has, and why one cannot be used."""

import ctypes
import logging
import os
import platform
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from graphshot.errors import NO_WINDOWS, GraphshotError

log = logging.getLogger(__name__)

Job = TypeVar("Job")
Result = TypeVar("Result")
MOST_THREADS = 16
OTHER_TORCH = "install a build of torch that suits it (https://pytorch.org/get-started/locally)"


def check_platform() -> None:
    if sys.platform == "win32":
        raise GraphshotError(NO_WINDOWS)


def resolve_devices(device: str) -> list[str]:
    """The devices that ``auto``, ``cpu``, ``cuda``, ``cuda:N`` or ``mps`` stands for."""
    check_platform()
    if device == "cpu":
        return ["cpu"]
    gpus = find_gpus()
    named = [name for name in gpus if device in ("auto", name, name.partition(":")[0])]
    usable = [name for name in named if not gpus[name]]
    problems = [f"{name} cannot be used. {gpus[name]}" for name in named if gpus[name]]
    if usable or device == "auto":
        for problem in problems:
            _warn_once(problem)
        return usable or ["cpu"]
    choices = ", ".join(["auto", "cpu", *(name for name in gpus if not gpus[name])])
    cause = problems[0] if problems else f"This machine has no device {device!r}."
    raise GraphshotError(f"{cause} Pass --device with: {choices}.")


def resolve_device(device: str) -> str:
    """One device to train on. Nothing checks training's results, so ``mps`` must be asked for."""
    first = resolve_devices(device)[0]
    return "cpu" if (device, first) == ("auto", "mps") else first


def allows_half(precision: str) -> bool:
    if precision not in ("auto", "float32"):
        raise GraphshotError(f"Unknown precision {precision!r}. Choose auto or float32.")
    return precision == "auto"


def count_cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_each_core(work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    """For work on matrices too small to keep BLAS's own threads busy. Results come in order."""
    from threadpoolctl import ThreadpoolController

    if len(jobs) < 2:
        yield from map(work, jobs)
        return
    libraries, threads = ThreadpoolController(), min(count_cores(), MOST_THREADS)
    alone = partial(libraries.limit, limits=1)  # OpenMP's limit holds for one thread only.
    with alone(), ThreadPoolExecutor(threads, initializer=alone) as pool:
        yield from pool.map(work, jobs)


def multiplies_bfloat16() -> bool:
    """Whether torch is faster in bfloat16 on this CPU. It has no public way to ask."""
    about = Path("/proc/cpuinfo")
    return about.exists() and "avx512_bf16" in about.read_text()


def find_gpus() -> dict[str, str]:
    """Each GPU, with why torch cannot use it, if so. It takes no memory on any of them."""
    apple = (sys.platform, platform.machine()) == ("darwin", "arm64")
    if not (apple or cuda_driver()):
        return {}  # Skips the seconds that importing torch takes.
    import torch

    if apple:
        return {"mps": ""} if torch.backends.mps.is_available() else {}
    if not torch.backends.cuda.is_built():
        return {"cuda": f"This torch is built for the CPU alone; {OTHER_TORCH}."}
    with warnings.catch_warnings(action="ignore"):
        names = [f"cuda:{n}" for n in range(torch.cuda.device_count())]  # NVML lists any card.
        try:
            if names:
                torch.cuda.init()
            capabilities = [
                *map(torch.cuda.get_device_capability, range(torch.cuda.device_count()))
            ]
        except RuntimeError as error:
            advice = f"Update the NVIDIA driver (it has CUDA {cuda_driver()}), or {OTHER_TORCH}."
            return dict.fromkeys(names, f"{first_line(error)}. {advice}")
        built = torch.cuda.get_arch_list()
    return {f"cuda:{n}": _missing_kernels(*one, built) for n, one in enumerate(capabilities)}


def _missing_kernels(major: int, minor: int, built: list[str]) -> str:
    """Binary code runs on later cards of its generation, and PTX on any later card."""
    for kind, generation, revision in re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(built)):
        old_enough = (int(generation), int(revision)) <= (major, minor)
        if old_enough and (kind == "compute" or int(generation) == major):
            return ""
    return f"This torch has no code for a card of class sm_{major}{minor}; {OTHER_TORCH}."


def cuda_driver() -> str | None:
    """The newest CUDA that the NVIDIA driver supports. None without a driver."""
    version = ctypes.c_int()
    try:
        ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    except (OSError, AttributeError):
        return None
    return f"{version.value // 1000}.{version.value % 1000 // 10}"


def first_line(error: Exception) -> str:
    """torch follows a device's error with lines of advice for its own developers."""
    return re.split(r"\n|\. ", str(error).strip())[0].rstrip(".") or type(error).__name__


@cache
def _warn_once(problem: str) -> None:
    log.warning(problem)
