"""Which files release 0.1.0 gave a wrong vector, so that only those are computed again."""

from itertools import islice
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageChops, ImageOps

from graphshot.errors import BadFileError
from graphshot.pipeline import images
from graphshot.pipeline.media import is_image
from graphshot.pipeline.metadata import JPEG, hdr_transfer, is_deep_colour_png
from graphshot.pipeline.sources import decoder_errors, holds_image
from graphshot.pipeline.video import framer, reader
from graphshot.pipeline.video.clock import find_jumps

ROUNDING_LEVELS = 2
TRANSPARENT_FRAMES_CHECKED = 32


def was_misread(path: Path) -> bool:
    """Headers decide for ordinary files. One that is now refused was misread; a missing one not."""
    try:
        with decoder_errors(""):
            if holds_image(path) != is_image(path.name):  # It went by the ending.
                return True
            return _image_was_misread(path) if is_image(path.name) else _video_was_misread(path)
    except BadFileError:
        return path.is_file()


def _image_was_misread(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(images.HEAD_BYTES)
        if head.startswith(JPEG):  # It decoded the zeros of an unfinished copy.
            file.seek(max(0, path.stat().st_size - 256))
            return not any(file.read()) and not _has_end(path.read_bytes())
    with Image.open(path, formats=images.FORMATS) as old:
        deep = old.mode.startswith(("I", "F")) or is_deep_colour_png(head) or hdr_transfer(head)
        several = getattr(old, "is_animated", False)
        if not (deep or several or old.has_transparency_data or old.format == "TIFF"):
            return False
        with images.open_pictures(path) as new:
            return new.length > 1 or _differ(_as_released(old), new.picture(0))


def _has_end(jpeg: bytes) -> bool:
    return images.JPEG_END in jpeg.rpartition(b"\xff\xda")[2]


def _as_released(image: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image, dtype=np.float32)
        with np.errstate(all="ignore"):
            values = values * (255 / max(1 if image.mode == "F" else 65535, values.max()))
            image = Image.fromarray(values.clip(0).round().astype(np.uint8))
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")


def _video_was_misread(path: Path) -> bool:
    reader.check_whole(path)
    with reader.open_container(path) as container:
        stream = reader.main_stream(container)
        if stream is not reader.video_streams(container)[0] or reader.alpha_decoder(stream):
            return True
        return _colours_changed(container, stream) or _clock_jumps(path)


def _colours_changed(container: av.container.InputContainer, stream: av.VideoStream) -> bool:
    """The stream's header tells all but whether a channel for transparency is used."""
    codec = stream.codec_context
    if codec.format is None:
        return False
    if framer.is_hdr(codec) or framer.assumed_colorspace(codec):
        return True
    return framer.has_alpha(codec.format) and any(
        _differ(frame.to_image(), framer.without_transparency(frame).to_image())
        for frame in islice(container.decode(stream), TRANSPARENT_FRAMES_CHECKED)
    )


def _clock_jumps(path: Path) -> bool:
    with reader.open_container(path) as container:
        if container.format.name == "avi":  # It has no clock, only a rate.
            return False
        stream = reader.main_stream(container)
        stamps = [(packet.dts, packet.pts) for packet in container.demux(stream) if packet.size]
        step = 1 / float(stream.guessed_rate or 25)
        seconds = np.array([dts for dts, _ in stamps if dts is not None]) * float(stream.time_base or 0)
        resets = container.format.name in reader.RESETTING_FORMATS
    # Where stamps repeat, it counted the frames, as is still done.
    shown = [pts for _, pts in stamps if pts is not None]
    return len(set(shown)) == len(shown) and len(find_jumps(seconds, step, resets)) > 0


def _differ(old: Image.Image, new: Image.Image) -> bool:
    return old.size != new.size or np.max(ImageChops.difference(old, new)) > ROUNDING_LEVELS
