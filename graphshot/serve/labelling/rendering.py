"""The jobs that make previews. They run in the decoders' processes."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image

from graphshot.pipeline.framing import Framing
from graphshot.pipeline.images import read_image
from graphshot.pipeline.sources import holds_image
from graphshot.pipeline.video.reader import open_video
from graphshot.workers.decoders import Pulse

FPS = 25


class _Uncropped(Framing):
    """The whole picture in its own shape, no larger than it was."""

    def scaled(self, width: float, height: float) -> tuple[int, int]:
        scale = min(1, self.side / max(width, height))
        # H.264 needs even sides.
        return 2 * max(1, round(width * scale / 2)), 2 * max(1, round(height * scale / 2))

    def square(self, scaled: np.ndarray) -> np.ndarray:
        return scaled


def write_picture(
    source: Path, out: Path, side: int, start: float, end: float, *, threads: int, pulse: Pulse
) -> Iterator[None]:
    if holds_image(source):
        picture = read_image(source, side)
        picture.thumbnail((side, side))
    else:
        with open_video(source, threads, pulse) as video:
            middle = _frames_at(video.times, np.array([start + min(end, video.duration)]) / 2)
            frame = next(video.frames(middle.tolist()))
            picture = Image.fromarray(video.framer(_Uncropped(side))(frame))
    picture.save(out, "JPEG", quality=88, comment="")
    yield None


def write_video(
    source: Path, out: Path, side: int, start: float, end: float, *, threads: int, pulse: Pulse
) -> Iterator[None]:
    """Sampled on the clock that the clips were, so a time here is the same time in a label."""
    with (
        open_video(source, threads, pulse) as video,
        av.open(f"file:{out}", "w", "mp4", options={"movflags": "faststart"}) as container,
    ):
        count = max(1, round((min(end, video.duration) - start) * FPS))
        shown = _frames_at(video.times, start + (np.arange(count) + 0.5) / FPS)
        numbers, repeats = np.unique(shown, return_counts=True)
        options = {"preset": "ultrafast", "crf": "24", "g": str(FPS)}
        stream: Any = container.add_stream("libx264", FPS, options=options)
        framer, written = video.framer(_Uncropped(side)), 0
        for decoded, repeat in zip(video.frames(numbers.tolist()), repeats, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(framer(decoded)), "rgb24")
            if not written:
                stream.width, stream.height = frame.width, frame.height
                stream.codec_context.colorspace = 6  # BT.601, which the conversion from RGB uses.
            for _ in range(repeat):
                frame.pts, frame.time_base, written = written, Fraction(1, FPS), written + 1
                container.mux(stream.encode(frame))
        container.mux(stream.encode())
    yield None


def _frames_at(times: np.ndarray, moments: np.ndarray) -> np.ndarray:
    return np.maximum(np.searchsorted(times, moments, side="right") - 1, 0)
