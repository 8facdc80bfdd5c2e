"""Stand-in backbones, added through the entry-point group as any other package would add its own.

Their vectors are the pixels that they are given, so a test can tell exactly what was decoded.
"""

import ctypes
import io
import os
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from graphshot.pipeline.backbones import Backbone
from graphshot.pipeline.framing import Framing
from graphshot.pipeline.runtime.runner import Runner
from tests.support import CHECKOUT

ENTRY_POINTS = """
[graphshot.backbones]
pixels = tests.support.plugin:PIXELS
brightness = tests.support.plugin:BRIGHTNESS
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


def _runner(describe):
    def start(weights, device):
        _break_the_decoder()
        if name := os.environ.get("STAND_IN_BUG"):
            _plant_a_bug(name)

        def run(batch):
            if os.environ.get("STAND_IN_CRASHES"):
                ctypes.string_at(0)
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
