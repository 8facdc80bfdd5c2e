"""Cutting stretches out of a video."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from graphshot.pipeline.atomic import replacing
from graphshot.pipeline.video.reader import open_video

TICK = Fraction(1, 90_000)


def cut_clips(source: Path, stretches: Mapping[Path, tuple[float, float]]) -> None:
    """Write each stretch as silent H.264. Copying packets would cut only at key frames."""
    with open_video(source) as video, ExitStack() as everything:
        wanted: dict[int, list[tuple[Path, int, bool]]] = {}
        for path, seconds in stretches.items():
            first, end = np.searchsorted(video.times, np.subtract(seconds, 1e-3)).tolist()
            first = min(first, len(video.times) - 1)
            for number in range(first, end := max(end, first + 1)):
                wanted.setdefault(number, []).append((path, first, number == end - 1))
        rate = Fraction(len(video.times) / video.duration).limit_denominator(1001)
        writing: dict[Path, tuple[ExitStack, Any]] = {}
        for number, frame in zip(sorted(wanted), video.frames(sorted(wanted)), strict=True):
            for path, first, is_last in wanted[number]:
                if number == first:
                    stack = everything.enter_context(ExitStack())
                    encoder = _encoder(path, frame, rate, video.pixel_aspect)
                    writing[path] = stack, stack.enter_context(encoder)
                stack, stream = writing[path]
                frame.pts = round((video.times[number] - video.times[first]) / TICK)
                frame.time_base, frame.pict_type = TICK, av.video.frame.PictureType.NONE
                stream.container.mux(stream.encode(frame))
                if is_last:
                    writing.pop(path)[0].close()


@contextmanager
def _encoder(path: Path, frame: av.VideoFrame, rate: Fraction, aspect: float) -> Iterator[Any]:
    with replacing(path) as temporary, av.open(f"file:{temporary}", "w") as container:
        stream: Any = container.add_stream("h264", rate, options={"preset": "veryfast"})
        codec = stream.codec_context
        codec.width, codec.height = (
            max(2, round(n / 2) * 2) for n in (frame.width * aspect, frame.height)
        )
        codec.time_base = TICK
        if matrix := frame.side_data.get("DISPLAYMATRIX"):
            stream.set_display_matrix(np.frombuffer(bytes(matrix), np.int32).tolist())
        yield stream
        container.mux(stream.encode())
