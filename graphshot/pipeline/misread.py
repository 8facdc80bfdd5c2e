"""Which files release 0.1.0 gave a wrong vector, so that only those are computed again."""

import os
from itertools import islice
from pathlib import Path
from typing import Any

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
from graphshot.pipeline.video.container import (
    alpha_decoder,
    check_whole,
    main_stream,
    open_container,
    video_streams,
)

ROUNDING_LEVELS = 2
FRAMES_COMPARED = 16


def was_misread(path: Path) -> bool:
    """Headers decide for ordinary files. One that is now refused was misread; a missing one not."""
    try:
        with decoder_errors(""):
            if holds_image(path) != is_image(path.name):  # It went by the ending.
                return True
            return _image_was_misread(path) if is_image(path.name) else _video_was_misread(path)
    except BadFileError:
        return os.access(path, os.R_OK)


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
    check_whole(path)
    with open_container(path) as container:
        stream = main_stream(container)
        codec = stream.codec_context
        if stream is not video_streams(container)[0]:
            return True
        if _has_other_colours(codec):  # Some codecs keep their tags in the frames alone.
            with open_container(path) as again:
                if any(map(_has_other_colours, islice(again.decode(main_stream(again)), 1))):
                    return True
        if _clock_jumps(stream):
            return True
        unusual = codec.format and framer.may_need_repainting(codec.format)
        if not (unusual or alpha_decoder(stream)):
            return False
    with reader.open_video(path) as video:
        numbers = range(0, len(video.times), 1 + len(video.times) // FRAMES_COMPARED)
        frames = video.frames(numbers)
        return any(_differ(frame.to_image(), framer.repaint(frame).to_image()) for frame in frames)


def _has_other_colours(tagged: framer.Tagged) -> bool:
    return framer.is_hdr(tagged) or bool(framer.assumed_colorspace(tagged))


def _clock_jumps(stream: av.VideoStream) -> bool:
    container: Any = stream.container
    if container.format.name not in reader.RESETTING_FORMATS:
        return False
    stamps = [(packet.dts, packet.pts) for packet in container.demux(stream) if packet.size]
    shown = [pts for _, pts in stamps if pts is not None]
    if len(set(shown)) < len(shown):  # Then it counted the frames, as is still done.
        return False
    seconds = np.array([dts for dts, _ in stamps if dts is not None]) * float(stream.time_base or 0)
    return len(find_jumps(seconds, 1 / float(stream.guessed_rate or 25), resets=True)) > 0


def _differ(old: Image.Image, new: Image.Image) -> bool:
    if old.size != new.size:
        return True
    return int(np.asarray(ImageChops.difference(old, new)).max()) > ROUNDING_LEVELS
