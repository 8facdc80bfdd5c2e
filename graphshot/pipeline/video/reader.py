"""When a video's frames are shown, and decoding only those that are wanted."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import av
import numpy as np

from graphshot.errors import BadFileError
from graphshot.pipeline.framing import Framing
from graphshot.pipeline.video.framer import Framer
from graphshot.pipeline.video.truncation import is_cut_off

MAX_HOURS = 24
MAX_FRAME_PIXELS = 8192 * 8192
MAX_DAMAGED_SHARE = 0.05
KEPT_PIXELS = 100_000_000
SEEK_AFTER_FRAMES = 16

# Playlists and concat lists are formats too, and would open other files or URLs.
FORMATS = "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,asf,ogg,gif,h264,hevc,m4v,mxf,dv,yuv4mpegpipe"
AUDIO_FORMATS = "mp3,wav,flac,aac"
OPEN: dict[str, Any] = {
    "options": {"format_whitelist": f"{FORMATS},{AUDIO_FORMATS}", "protocol_whitelist": "file"},
    **({"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}),
}
CUT_OFF = "the file is cut off partway; copy or download it again"


@contextmanager
def open_video(
    path: Path, threads: int = 1, pulse: Callable[[], None] = lambda: None
) -> Iterator["Video"]:
    """Raises ``BadFileError``. ``pulse`` is called whenever decoding makes progress."""
    try:
        if is_cut_off(path):
            raise BadFileError(CUT_OFF)
        with ExitStack() as containers:
            yield Video(path, threads, pulse, containers)
    except av.FFmpegError as error:
        raise BadFileError(f"not a readable video ({error.strerror})") from None
    except (FileNotFoundError, PermissionError) as error:
        raise BadFileError(f"cannot be read ({error.strerror})") from None


class Video:
    """``times`` holds each frame's start in seconds from the first; ``duration`` ends the last."""

    def __init__(
        self, path: Path, threads: int, pulse: Callable[[], None], containers: ExitStack
    ) -> None:
        self._path, self._threads, self._pulse, self._containers = path, threads, pulse, containers
        self._decoded = self._damaged = 0
        self._open()
        self._kept: list[av.VideoFrame] = []
        # Only MP4 and Matroska promise one packet a frame, stamped with its time.
        self._indexed = self._container.format.name.startswith(("mov", "matroska"))
        stamps, last_length = self._scan_packets() if self._indexed else ([], 0)
        if not (stamps and _distinct(stamps)):
            if self._indexed:
                self._open()
            self._indexed = False
            stamps, last_length = self._scan_frames()
        if not stamps:
            raise BadFileError("the file holds no frame that can be decoded")
        self._set_times(stamps, last_length)

    def frames(self, numbers: Sequence[int]) -> Iterator[av.VideoFrame]:
        """The frames with these ascending numbers. Call it once."""
        if self._kept:
            return (self._kept[number] for number in numbers)
        self._open()
        if self._indexed:
            return self._seek_frames(numbers)
        wanted = set(numbers)
        decoded = islice(self._decode(), max(wanted, default=-1) + 1)
        return (frame for number, frame in enumerate(decoded) if number in wanted)

    def framer(self, framing: Framing) -> Framer:
        return Framer(framing, float(self._stream.sample_aspect_ratio or 1))

    def _open(self) -> None:
        self._containers.close()
        container = av.open(f"file:{self._path.absolute()}", "r", **OPEN)
        self._container = self._containers.enter_context(container)
        cover = av.stream.Disposition.attached_pic
        streams = [stream for stream in container.streams.video if not stream.disposition & cover]
        if not streams:
            raise BadFileError("the file has no video stream")
        self._stream = streams[0]
        if (codec := self._stream.codec_context) is None:
            raise BadFileError("its codec is not supported; convert it to H.264")
        if codec.width * codec.height > MAX_FRAME_PIXELS:
            raise BadFileError(f"more than the limit of {MAX_FRAME_PIXELS:,} pixels a frame")
        codec.thread_type, codec.thread_count = "AUTO", self._threads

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
        codec = self._stream.codec_context
        for packet in self._packets():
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
        stamps, keys, length = [], [], 0
        for packet in self._packets():
            if not packet.is_discard:
                stamps.append(packet.pts)
                length = packet.duration or 0
                if packet.is_keyframe:
                    keys.append(packet.pts or 0)
        self._keys = np.sort(keys)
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
            self.times = (self._stamps - self._stamps[0]) * float(tick)
            step = last_length * float(tick) or step
        else:
            self.times = np.arange(len(stamps)) * step
        self.duration = float(self.times[-1] + step)
        if self.duration > MAX_HOURS * 3600:
            raise BadFileError(f"longer than the limit of {MAX_HOURS} hours; split it")

    def _seek_frames(self, numbers: Sequence[int]) -> Iterator[av.VideoFrame]:
        wanted = set(self._stamps[list(numbers)].tolist())
        decoded, frame, reached = self._decode(wanted), None, 0
        for number in numbers:
            stamp = self._stamps[number]
            key = np.searchsorted(self._keys, stamp, side="right") - 1
            if (
                key > 0
                and np.searchsorted(self._stamps, self._keys[key]) > reached + SEEK_AFTER_FRAMES
            ):
                self._container.seek(int(self._keys[key]), stream=self._stream)
                decoded = self._decode(wanted)
            # A frame that does not decode is replaced by its neighbour.
            while (frame is None or (frame.pts or 0) < stamp) and (
                following := next(decoded, None)
            ):
                frame = following
            if frame is None:
                raise BadFileError("the file holds no frame that can be decoded")
            reached = number
            yield frame
        self._check_damage()


def _distinct(stamps: list[int | None]) -> bool:
    return None not in stamps and len(set(stamps)) == len(stamps)
