"""Stand-in backbones, added through the entry-point group as any other package would add its own.

Their vectors are the pixels that they are given, so a test can tell exactly what was decoded.
"""

import ctypes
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
    """Files named crash* and hang* do just that, in C."""
    import av

    real_open = av.open

    def faulty_open(url, *arguments, **options):
        name = Path(url).name
        if name.startswith("crash"):
            ctypes.string_at(0)
        if name.startswith("hang"):
            ctypes.CDLL(None).sleep(3600)
        return real_open(url, *arguments, **options)

    av.open = faulty_open


def _runner(describe):
    def start(weights, device):
        _break_the_decoder()

        def run(batch):
            if os.environ.get("STAND_IN_CRASHES"):
                ctypes.string_at(0)
            time.sleep(float(os.environ.get("STAND_IN_SECONDS", 0)))
            return np.stack([describe(sample.astype(np.float32)) for sample in batch])

        return Runner(run)

    return start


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
