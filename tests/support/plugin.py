"""Stand-in backbones, added through the entry-point group as any other package would add its own.

The vectors of ``pixels`` and ``brightness`` tell a test exactly what was decoded. The two small
ones are torch networks, which go through the real runtimes.
"""

import ctypes
import io
import os
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from graphshot.pipeline.backbones import Backbone, Runner
from graphshot.pipeline.framing import Framing
from tests.support import CHECKOUT

ENTRY_POINTS = """
[graphshot.backbones]
pixels = tests.support.plugin:PIXELS
brightness = tests.support.plugin:BRIGHTNESS
small = tests.support.plugin:SMALL
small-video = tests.support.plugin:SMALL_VIDEO
"""


def install_stand_ins(folder):
    about = folder / "stand_ins-1.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: stand-ins\nVersion: 1\n")
    (about / "entry_points.txt").write_text(ENTRY_POINTS)
    sys.path.append(str(folder))
    os.environ["PYTHONPATH"] = os.pathsep.join([str(CHECKOUT), str(folder)])


def _break_the_decoder():
    """Files named crash* and hang*, and bytes that start so, do just that, in C."""
    import av

    real_open = av.open
    if real_open.__name__ == "faulty_open" or "_pytest.main" in sys.modules:
        return

    def faulty_open(url, *arguments, **options):
        in_memory = isinstance(url, io.BytesIO)
        name = url.getvalue()[:5].decode("latin-1") if in_memory else Path(str(url)).name
        if name.startswith("crash"):
            ctypes.string_at(0)
        if name.startswith("hang"):
            ctypes.CDLL(None).sleep(3600)
        return real_open(url, *arguments, **options)

    av.open = faulty_open


def _plant_a_bug(name):
    from graphshot.pipeline import encoder

    real_open = encoder.open_samples
    encoder.open_samples = lambda path, *a: {}[name] if path.name == name else real_open(path, *a)


def _stay_poisoned(poisoned=[]):  # noqa: B006
    """The process that finds the file ``poison`` fails from then on, as after a CUDA error."""
    with suppress(FileNotFoundError):
        poisoned.append(Path("poison").unlink())
    if poisoned:
        raise RuntimeError("CUDA error: an illegal memory access was encountered")


def pretend_gpus(folder, count):
    """The variables with which a program finds GPUs, on which only the stand-ins can run."""
    gpus = {f"cuda:{n}": "" for n in range(count)}
    code = f"from graphshot.pipeline import devices; devices.find_gpus = lambda: {gpus}"
    (folder / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": os.pathsep.join([str(folder), os.environ["PYTHONPATH"]])}


def _runner(describe):
    def start(weights, device):
        _break_the_decoder()
        if name := os.environ.get("STAND_IN_BUG"):
            _plant_a_bug(name)

        def run(batch):
            if os.environ.get("STAND_IN_CRASHES"):
                ctypes.string_at(0)
            if device == os.environ.get("STAND_IN_FAULTY"):
                with Path("faults.log").open("a") as faults:
                    print(os.getpid(), file=faults)
                raise RuntimeError("CUDA error: uncorrectable ECC error encountered")
            if device != "cpu":
                _stay_poisoned()
            time.sleep(float(os.environ.get("STAND_IN_SECONDS", 0)))
            return np.stack([describe(sample.astype(np.float32)) for sample in batch])

        return Runner(run)

    return start


if os.environ.get("STAND_IN_BREAKS_DECODERS"):  # A server's decoders start no runner.
    _break_the_decoder()

PIXELS = Backbone(
    name="pixels",
    width=192,
    weights=None,
    load=None,
    framing=Framing(8, short_side=8),
    frames=1,
    runner=_runner(np.ravel),
)
BRIGHTNESS = replace(
    PIXELS,
    name="brightness",
    width=None,
    temporal=True,
    frames=None,
    clip_frames=8,
    runner=_runner(lambda clip: clip.mean(axis=(1, 2, 3))),
)


def _small_network(weights):
    import torch

    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Conv2d(3, 4, 4, 4), torch.nn.Tanh(), torch.nn.Flatten())


SMALL = Backbone(
    name="small", width=36, weights=None, load=_small_network, framing=Framing(12, 14, "bicubic")
)
SMALL_VIDEO = replace(
    SMALL,
    name="small-video",
    forward=lambda network, pixels: network(pixels[:, 0]) + network(pixels[:, -1]) / 2,
    framing=Framing(12),
    temporal=True,
    frames=4,
    clip_frames=8,
)
