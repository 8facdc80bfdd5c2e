"""A long 720p recording from file to timeline: speed against playing time, and memory.

It runs about 1.5 and 6 minutes of video. Set MINUTES=60 for a whole hour.
"""

import os
from itertools import islice
from pathlib import Path

import av
import numpy as np

from benchmarks.commands import graphshot, scratch
from benchmarks.long_video import repeat
from benchmarks.measure import sample_data
from tests.support.media import write_video

LOOP_FRAMES = 1031
"""Equal inputs are computed once. With this prime, none returns while it is remembered."""


def write_loop(path: Path) -> None:
    """A real fixed camera, enlarged to 720p, with grain for a camera's bit rate."""

    def enlarge(stream) -> None:
        stream.codec_context.width, stream.codec_context.height = 1280, 720

    random = np.random.default_rng(0)
    with av.open(min(sample_data().glob("videos/ceiling/videos/*_154313.mp4"))) as video:
        frames = [f.to_ndarray(format="rgb24") for f in islice(video.decode(video=0), LOOP_FRAMES)]
    frames = [f.clip(0, 247) + random.integers(0, 8, (*f.shape[:2], 1), np.uint8) for f in frames]
    write_video(path, frames, options={"preset": "veryfast", "b": "3M"}, configure=enlarge)


def main() -> None:
    falls = sample_data() / "videos/falls"
    with scratch() as folder:
        write_loop(loop := folder / "loop.mp4")
        store, model = ("--store", folder / "store"), folder / "model"
        graphshot("extract", "--root", falls, *store)
        graphshot("train", "--labels", falls / "labels.csv", "--out", model, *store)
        for minutes in (1.5, float(os.environ.get("MINUTES", 6))):
            times = round(minutes * 60 * 25 / LOOP_FRAMES)
            repeat(loop, times, path := folder / f"{minutes}/video.mp4")
            run, played = graphshot("predict", "--model", model, path), times * LOOP_FRAMES / 25
            print(
                f"{played / 60:.1f} minutes of 720p: {run.seconds:.1f} s, "
                f"{played / run.seconds:.1f}x faster than it plays, {run.megabytes:.0f} MB"
            )
