"""Thumbnails and short MP4s that any browser shows, made in other processes and cached.

The user's own bytes are never served, so the browser's codecs and its sniffing do not matter.
"""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image

from graphshot.pipeline.atomic import replacing
from graphshot.pipeline.cache import cache_folder
from graphshot.pipeline.framing import Framing
from graphshot.pipeline.images import read_image
from graphshot.pipeline.sources import holds_image
from graphshot.pipeline.store.feature_set import fingerprint
from graphshot.pipeline.video.reader import open_video
from graphshot.serve.labelling.files import Files
from graphshot.workers.decoders import Decoders, Pulse

SIDES = {"small": 384, "large": 960}
MOST_SECONDS, FPS = 20, 25
CACHE_BYTES = 2_000_000_000


class Previews:
    def __init__(self, files: Files) -> None:
        self._files, self._folder, self._decoders = files, cache_folder("previews"), Decoders()
        # Threads of their own, so that saving a label never queues behind slow videos.
        self._threads = ThreadPoolExecutor(self._decoders.count)
        self._running: dict[Path, Future[Path]] = {}
        self._threads.submit(self._trim)

    async def picture(self, key: str, size: str, start: float, end: float) -> Path:
        return await self._get(_write_picture, ".jpg", key, SIDES[size], start, end)

    async def video(self, key: str, size: str, start: float, end: float) -> Path:
        end = min(end, start + MOST_SECONDS)
        return await self._get(_write_video, ".mp4", key, SIDES[size], start, end)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._decoders.close()

    async def _get(self, job: Callable[..., Any], suffix: str, key: str, *view: float) -> Path:
        source = self._files.on_disk(key)
        path = self._folder / (fingerprint([key, source.stat().st_mtime_ns, view]) + suffix)
        if path.exists():
            return path

        def make() -> Path:
            with replacing(path) as temporary:
                self._decoders.call(job, source, temporary, *view)
            return path

        if not (making := self._running.get(path)):
            making = self._running[path] = self._threads.submit(make)
            making.add_done_callback(lambda _: self._running.pop(path))
        return await asyncio.wrap_future(making)

    def _trim(self) -> None:
        """Keep the newest previews that fit in the cache."""
        with suppress(OSError):
            room, stats = CACHE_BYTES, {path: path.stat() for path in self._folder.iterdir()}
            for path in sorted(stats, key=lambda path: -stats[path].st_mtime):
                if (room := room - stats[path].st_size) < 0:
                    path.unlink()


class _Uncropped(Framing):
    """The whole picture in its own shape, no larger than it was."""

    def scaled(self, width: float, height: float) -> tuple[int, int]:
        scale = min(1, self.side / max(width, height))
        # H.264 needs even sides.
        return 2 * max(1, round(width * scale / 2)), 2 * max(1, round(height * scale / 2))

    def square(self, scaled: np.ndarray) -> np.ndarray:
        return scaled


def _write_picture(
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


def _write_video(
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
