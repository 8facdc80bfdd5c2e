"""A media file on disk or in memory, and whose fault it is when reading one goes wrong."""

import io
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from graphshot.errors import BadFileError
from graphshot.pipeline import media

File = Path | bytes

DECODERS = {"PIL", "pillow_heif", "tifffile", "imagecodecs", "av"}
CUT_OFF = "the file is cut off partway; copy or download it again"


def open_file(file: File) -> BinaryIO:
    return io.BytesIO(file) if isinstance(file, bytes) else file.open("rb")


@contextmanager
def decoder_errors(reason: str) -> Iterator[None]:
    """Whatever a decoding library raises becomes ``BadFileError``. Our own bugs pass through."""
    try:
        yield
    except Exception as error:
        frames = traceback.walk_tb(error.__traceback__)
        packages = {frame.f_globals.get("__name__", "").partition(".")[0] for frame, _ in frames}
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        if packages & DECODERS:
            raise BadFileError(f"{reason} ({cause})") from None
        if isinstance(error, OSError):
            raise BadFileError(f"cannot be read ({cause})") from None
        raise


def holds_image(file: File) -> bool:
    """Whether it is an image and not a video. The ending counts only where the bytes cannot say."""
    name = "" if isinstance(file, bytes) else file.name.lower()
    if reason := media.why_unsupported(name):
        raise BadFileError(reason)
    with decoder_errors("cannot be read"), open_file(file) as stream:
        head = stream.read(media.SIGNATURE_BYTES)
    if not head:
        raise BadFileError("the file is empty")
    if media.IMAGE_SIGNATURE.match(head):
        return not name.endswith(media.MOTION_JPEG_SUFFIXES)
    return media.is_image(name) and not media.VIDEO_SIGNATURE.match(head)
