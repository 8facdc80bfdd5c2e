"""Opening a video's container safely, and choosing the stream that a player would show."""

import io
from collections.abc import Callable
from typing import Any

import av
from av.codec.hwaccel import HWAccel

from graphshot.errors import BadFileError
from graphshot.pipeline.sources import CUT_OFF, File, open_file
from graphshot.pipeline.video.truncation import is_cut_off

# Playlists and concat lists are formats too, and would open other files or URLs.
FORMATS = (
    "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,asf,ogg,gif,h264,hevc,m4v,mxf,dv,yuv4mpegpipe,"
    "rm,ivf,nut,wtv,dhav,mjpeg,mpjpeg,jpeg_pipe"
)
AUDIO_FORMATS = "mp3,wav,flac,aac"
OPEN: dict[str, Any] = {
    "options": {
        "format_whitelist": f"{FORMATS},{AUDIO_FORMATS}",
        "protocol_whitelist": "file",
        "resync_size": str(2**30),  # A recorder may leave a transport stream's spare room empty.
    },
    **({"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}),
}
ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own drop WebM's transparency.


def open_container(file: File, hardware: HWAccel | None = None) -> av.container.InputContainer:
    source = io.BytesIO(file) if isinstance(file, bytes) else f"file:{file.absolute()}"
    return av.open(source, "r", hwaccel=hardware, **OPEN)


def check_whole(file: File, pulse: Callable[[], None] = lambda: None) -> None:
    with open_file(file) as stream:
        if is_cut_off(stream, lambda: open_container(file), pulse):
            raise BadFileError(CUT_OFF)


def video_streams(container: av.container.InputContainer) -> list[av.VideoStream]:
    cover = av.stream.Disposition.attached_pic
    return [stream for stream in container.streams.video if not stream.disposition & cover]


def main_stream(container: av.container.InputContainer) -> av.VideoStream:
    """The one that a player shows: a moving picture, marked as the default, else the largest."""

    def rank(stream: av.VideoStream) -> tuple[bool, bool, int]:
        default = bool(stream.disposition & av.stream.Disposition.default)
        return stream.frames != 1, default, stream.codec_context.width * stream.codec_context.height

    if not (streams := video_streams(container)):
        raise BadFileError("the file has no video stream")
    if not (streams := [stream for stream in streams if stream.codec_context]):
        raise BadFileError("its codec is not supported; convert it to H.264")
    return max(streams, key=rank)


def alpha_decoder(stream: av.VideoStream) -> str | None:
    transparent = "1" in (stream.metadata.get("alpha_mode"), stream.metadata.get("ALPHA_MODE"))
    return ALPHA_DECODERS.get(stream.codec_context.name) if transparent else None
