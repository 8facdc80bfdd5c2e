"""Sharing videos between a hardware decoder and the CPU's, by which has been faster."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager
from threading import Semaphore
from typing import NamedTuple

import av
from av.codec.hwaccel import HWAccel

from graphshot.errors import BadFileError
from graphshot.pipeline.video.framer import Scaler

log = logging.getLogger(__name__)

EXACT_CODECS = ("h264", "hevc", "vp9")  # Their standards fix every decoded pixel.
FAILURES = (av.FFmpegError, BadFileError, RuntimeError)
SESSIONS = 4
SECOND_CHANCE = (
    0.98  # The slower decoder's time shrinks by this for each file, until it is retried.
)

Decode = Callable[[Sequence[int], HWAccel | None], Iterator[av.VideoFrame]]


class HardwareDecoder:
    """Any doubt about the hardware's frames leaves the rest of the file to the CPU."""

    def __init__(self, opening: Callable[[], AbstractContextManager[HWAccel]]) -> None:
        self._opening, self._sessions = opening, Semaphore(SESSIONS)
        self._seconds: dict[tuple[Hashable, bool], float] = defaultdict(float)
        self._refused: set[Hashable] = set()
        self.decoded = 0
        """How many files the hardware has decoded whole."""

    def frames(
        self, kind: Hashable, numbers: Sequence[int], decode: Decode
    ) -> Iterator[av.VideoFrame]:
        """``kind`` is shared by videos that cost alike, and ``decode`` starts the file afresh."""
        faster = self._seconds[kind, True] <= self._seconds[kind, False]
        self._seconds[kind, not faster] *= SECOND_CHANCE
        done = 0
        if faster and kind not in self._refused and self._sessions.acquire(blocking=False):
            try:
                for frame in self._timed((kind, True), self._checked(kind, numbers, decode)):
                    yield frame
                    done += 1
                self.decoded += 1
            except FAILURES as error:
                log.debug("The CPU takes over a video from the hardware decoder: %s", error)
            finally:
                self._sessions.release()
        if rest := numbers[done:]:
            yield from self._timed((kind, False), decode(rest, None))

    def _checked(
        self, kind: Hashable, numbers: Sequence[int], decode: Decode
    ) -> Iterator[av.VideoFrame]:
        """Both decoders must give the same first frame."""
        expected = next(decode([0], None))
        try:
            with self._opening() as hardware:
                frames = decode([0, *numbers], hardware)
                first = next(frames)
            if (first.to_ndarray(format="rgb24") != expected.to_ndarray(format="rgb24")).any():
                raise RuntimeError("its pixels differ from the CPU's")
        except FAILURES as error:
            if not self._refused:
                log.warning("The CPU decodes videos that the GPU cannot (%s: %s).", kind, error)
            self._refused.add(kind)
            raise
        yield from frames

    def _timed(
        self, key: tuple[Hashable, bool], frames: Iterator[av.VideoFrame]
    ) -> Iterator[av.VideoFrame]:
        """Keep a running mean of the seconds a frame, less the time that the caller takes."""
        spent, start = [], time.perf_counter()
        for frame in frames:
            spent.append(time.perf_counter() - start)
            yield frame
            start = time.perf_counter()
        mean = sum(spent) / len(spent)
        self._seconds[key] = (mean + (self._seconds[key] or mean)) / 2


class Accelerator(NamedTuple):
    """The parts of reading a video that a device can take over."""

    scaler: Scaler | None = None
    decoder: HardwareDecoder | None = None


CPU_ONLY = Accelerator()
