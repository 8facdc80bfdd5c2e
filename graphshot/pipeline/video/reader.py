"""When a video's frames are shown, and decoding only those that are wanted."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any

import av
import numpy as np
from av.codec.hwaccel import HWAccel
from av.video.reformatter import VideoReformatter

from graphshot.errors import BadFileError
from graphshot.pipeline.framing import Framing
from graphshot.pipeline.sources import CUT_OFF, File, decoder_errors
from graphshot.pipeline.video.clock import find_jumps, frame_times
from graphshot.pipeline.video.container import (
    alpha_decoder,
    check_whole,
    main_stream,
    open_container,
)
from graphshot.pipeline.video.framer import Framer
from graphshot.pipeline.video.hardware import CPU_ONLY, EXACT_CODECS, Accelerator

MAX_HOURS = 24
MAX_FRAME_PIXELS = 8192 * 8192
MAX_DAMAGED_SHARE = 0.05
KEPT_PIXELS = 100_000_000
SCALED_PIXELS = 34_000_000  # At once on a device: sixteen frames of 1080p.
SEEK_AFTER_FRAMES = 16
PROGRESSIVE = 1  # FFmpeg's field order; 0 is unknown.

UNREADABLE = "not a readable video or image"
NO_FRAME = "the file holds no frame that can be decoded"
# Broadcast formats, whose clock may be reset. In the others a gap is a frame that stays up.
RESETTING_FORMATS = ("mpegts", "mpeg", "flv", "ogg", "wtv", "dhav")


@contextmanager
def open_video(
    file: File,
    threads: int = 1,
    pulse: Callable[[], None] = lambda: None,
    accelerator: Accelerator = CPU_ONLY,
) -> Iterator["Video"]:
    """Raises ``BadFileError``. ``pulse`` is called whenever decoding makes progress."""
    with ExitStack() as containers:
        with decoder_errors(UNREADABLE):
            check_whole(file, pulse)
            video = Video(file, threads, pulse, containers, accelerator)
        yield video


def check_duration(seconds: float) -> float:
    if seconds > MAX_HOURS * 3600:
        raise BadFileError(f"longer than the limit of {MAX_HOURS} hours; split it")
    return float(seconds)


class Video:
    """``times`` holds each frame's start in seconds from the first; ``duration`` ends the last."""

    def __init__(
        self,
        file: File,
        threads: int,
        pulse: Callable[[], None],
        containers: ExitStack,
        accelerator: Accelerator,
    ) -> None:
        self._file, self._threads, self._pulse, self._containers = file, threads, pulse, containers
        self._accelerator, self._decoded, self._damaged = accelerator, 0, 0
        self._open()
        pixels = max(1, self._stream.codec_context.width * self._stream.codec_context.height)
        self.at_once = max(1, SCALED_PIXELS // pixels) if accelerator.scaler else 1
        """How many frames to hand a framer together."""
        self._kept: list[av.VideoFrame] = []
        self._indexed = self._container.format.name.startswith(("mov", "matroska"))
        self._stamped = self._indexed or self._has_a_packet_a_frame()
        stamps, last_length = self._scan_packets() if self._stamped else ([], 0)
        if not (stamps and self._are_frame_times(stamps)):
            if self._stamped:
                self._open()
            self._stamped = False
            stamps, last_length = self._scan_frames()
        if not stamps:
            raise BadFileError(NO_FRAME)
        self._set_times(stamps, last_length)

    def frames(self, numbers: Sequence[int]) -> Iterator[av.VideoFrame]:
        """The frames with these ascending numbers. Call it once."""
        if self._kept:
            yield from (self._kept[number] for number in numbers)
            return
        codec, decoder = self._codec, self._accelerator.decoder
        with decoder_errors(UNREADABLE):
            if not self._stamped:
                self._open()
                yield from self._count_frames(numbers)
            elif decoder and codec.name in EXACT_CODECS and codec.pix_fmt == "yuv420p":
                kind = f"{codec.name} {codec.width}x{codec.height}"
                yield from decoder.frames(kind, numbers, self._stamped_frames)
            else:
                yield from self._stamped_frames(numbers)

    def framer(self, framing: Framing, on_device: bool = False) -> Framer:
        return Framer(framing, self.pixel_aspect, self._accelerator.scaler if on_device else None)

    @property
    def pixel_aspect(self) -> float:
        return float(self._stream.sample_aspect_ratio or 1)

    def _stamped_frames(
        self, numbers: Sequence[int], hardware: HWAccel | None = None
    ) -> Iterator[av.VideoFrame]:
        self._decoded = self._damaged = 0
        self._open(hardware)
        planar = VideoReformatter()
        for number, frame in zip(numbers, self._seek_frames(numbers), strict=True):
            if hardware and (self._damaged or frame.pts != self._stamps[number]):
                raise BadFileError("a frame is damaged or missing")  # The CPU is the judge of that.
            interleaved = hardware and frame.format.name == "nv12"
            yield planar.reformat(frame, format="yuv420p", threads=1) if interleaved else frame

    def _open(self, hardware: HWAccel | None = None) -> None:
        self._containers.close()
        self._container = self._containers.enter_context(open_container(self._file, hardware))
        self._stream = main_stream(self._container)
        codec = self._stream.codec_context
        if codec.width * codec.height > MAX_FRAME_PIXELS:
            raise BadFileError(f"more than the limit of {MAX_FRAME_PIXELS:,} pixels a frame")
        decoder = alpha_decoder(self._stream)
        self._codec: Any = av.CodecContext.create(decoder, "r") if decoder else codec
        self._codec.thread_type, self._codec.thread_count = "AUTO", 1 if hardware else self._threads

    def _has_a_packet_a_frame(self) -> bool:
        """MP4 and Matroska promise it. Elsewhere it saves decoding a long video twice."""
        codec = self._stream.codec_context
        whole_frames = codec.name in ("h264", "hevc") and codec.field_order <= PROGRESSIVE
        if self._container.format.name == "avi":  # Its stamps are in the order of decoding.
            return codec.name == "mjpeg" or (whole_frames and not codec.has_b_frames)
        return whole_frames and self._container.format.name in ("mpegts", "flv")

    def _are_frame_times(self, stamps: list[Any]) -> bool:
        """Not if the clock was reset, or a broadcast starts with frames that cannot be decoded."""
        if self._runs_back or not (_distinct(stamps) and (np.diff(self._keys) > 0).all()):
            return False
        return self._indexed or self._keys[:1].tolist() == stamps[:1] == [min(stamps)]

    def _packets(self) -> Iterator[av.Packet]:
        partial = False
        for packet in self._container.demux(self._stream):
            self._pulse()
            if packet.size:
                partial = packet.is_corrupt
                yield packet
        if partial:
            raise BadFileError(CUT_OFF)

    def _decode(self, wanted: Container[int | None] | None = None) -> Iterator[av.VideoFrame]:
        """Like a player, step over a little damage. Unwanted frames are skipped where possible."""
        codec = self._codec
        for packet in self._packets():
            if wanted is not None and packet.pts not in wanted and codec.codec.intra_only:
                continue
            self._decoded += 1
            if wanted is not None:
                codec.skip_frame = "DEFAULT" if packet.pts in wanted else "NONREF"
            try:
                frames = codec.decode(packet)
            except av.FFmpegError:
                self._damaged += 1
                continue
            self._damaged += sum(frame.is_corrupt for frame in frames)
            yield from frames
        yield from codec.decode(None)

    def _check_damage(self) -> None:
        if self._damaged > max(1, MAX_DAMAGED_SHARE * self._decoded):
            raise BadFileError(f"{self._damaged} of {self._decoded} frames are damaged")

    def _scan_packets(self) -> tuple[list[int | None], int]:
        stamps, keys, clock, length = [], [], [], 0
        for packet in self._packets():
            if packet.dts is not None:
                clock.append(packet.dts)
            if not packet.is_discard:
                stamps.append(packet.pts)
                length = packet.duration or 0
                if packet.is_keyframe:
                    keys.append(packet.pts or 0)
        self._keys = np.array(keys)
        self._runs_back = len(find_jumps(np.array(clock), 0, resets=False)) > 0
        return stamps, length

    def _scan_frames(self) -> tuple[list[int | None], int]:
        """Decode everything, and keep a short video's frames to save a second pass."""
        stamps, length, pixels = [], 0, 0
        for frame in self._decode():
            stamps.append(frame.pts)
            length = frame.duration
            pixels += frame.width * frame.height
            self._kept.append(frame)
            if pixels > KEPT_PIXELS:
                self._kept.clear()
        self._check_damage()
        return stamps, length

    def _set_times(self, stamps: list[int | None], last_length: int) -> None:
        step = 1 / float(self._stream.guessed_rate or 25)
        if _distinct(stamps) and (tick := self._stream.time_base):
            self._stamps = np.sort(np.array(stamps))
            ticks = self._stamps if self._stamped else np.array(stamps)
            resets = self._container.format.name in RESETTING_FORMATS
            self.times = frame_times((ticks - self._stamps[0]) * float(tick), step, resets)
            step = max(last_length, 0) * float(tick) or step
        else:
            self.times = np.arange(len(stamps)) * step
        self.duration = check_duration(self.times[-1] + step)

    def _count_frames(self, numbers: Sequence[int]) -> Iterator[av.VideoFrame]:
        decoded, reached = self._decode(), 0
        for number in numbers:
            if (frame := next(islice(decoded, number - reached, None), None)) is None:
                raise BadFileError("the file changed while it was read; try again")
            reached = number + 1
            yield frame

    def _seek_frames(self, numbers: Sequence[int]) -> Iterator[av.VideoFrame]:
        wanted = set(self._stamps[list(numbers)].tolist())
        decoded, frame, reached = self._decode(wanted), None, 0
        for number in numbers:
            stamp = self._stamps[number]
            key = np.searchsorted(self._keys, stamp, side="right") - 1
            if (
                self._indexed
                and key > 0
                and np.searchsorted(self._stamps, self._keys[key]) > reached + SEEK_AFTER_FRAMES
            ):
                self._container.seek(int(self._keys[key]), stream=self._stream)
                self._codec.flush_buffers()
                decoded = self._decode(wanted)
            # A frame that does not decode is replaced by its neighbour.
            while (frame is None or (frame.pts or 0) < stamp) and (
                following := next(decoded, None)
            ):
                frame = following
            if frame is None:
                raise BadFileError(NO_FRAME)
            reached = number
            yield frame
        self._check_damage()


def _distinct(stamps: list[int | None]) -> bool:
    return None not in stamps and len(set(stamps)) == len(stamps)
