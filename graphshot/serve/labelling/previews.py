"""Thumbnails and short MP4s that any browser shows, made in other processes and cached.

The user's own bytes are never served, so the browser's codecs and its sniffing do not matter.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from graphshot.pipeline.atomic import replacing
from graphshot.pipeline.cache import cache_folder
from graphshot.pipeline.store.feature_set import fingerprint
from graphshot.serve.labelling.files import Files
from graphshot.serve.labelling.rendering import write_picture, write_video
from graphshot.workers.decoders import Decoders

SIDES = {"small": 384, "large": 960}
MOST_SECONDS = 20
CACHE_BYTES = 2_000_000_000


class Previews:
    def __init__(self, files: Files) -> None:
        self._files, self._folder, self._decoders = files, cache_folder("previews"), Decoders()
        # Threads of their own, so that saving a label never queues behind slow videos.
        self._threads = ThreadPoolExecutor(self._decoders.count)
        self._running: dict[Path, Future[Path]] = {}
        self._threads.submit(self._trim)

    async def picture(self, key: str, size: str, start: float, end: float) -> Path:
        return await self._get(write_picture, ".jpg", key, SIDES[size], start, end)

    async def video(self, key: str, size: str, start: float, end: float) -> Path:
        end = min(end, start + MOST_SECONDS)
        return await self._get(write_video, ".mp4", key, SIDES[size], start, end)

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
