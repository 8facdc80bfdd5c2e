"""Network inputs from a file or from memory: one decoding pass feeds every backbone."""

import os
import threading
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from graphshot.errors import BadFileError
from graphshot.pipeline.backbones.record import Backbone
from graphshot.pipeline.images import (
    DAMAGED,
    Pictures,
    as_shown,
    check_size,
    frame_image,
    open_pictures,
)
from graphshot.pipeline.media import IMAGE_SIGNATURE
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.sources import File, decoder_errors, holds_image
from graphshot.pipeline.video.clips import Clips, plan_clips
from graphshot.pipeline.video.hardware import CPU_ONLY, Accelerator
from graphshot.pipeline.video.reader import check_duration, open_video

Picture = Image.Image | np.ndarray
Source = str | os.PathLike[str] | bytes | Picture | Sequence[Picture]
"""A path, a file's bytes, one picture, or a video's frames at the rate of sampling."""
ClipInputs = list[np.ndarray]
"""For each backbone, uint8 of shape (inputs, *input_shape). Their outputs are averaged."""

ACCEPTED = (
    "pass a path, a file's bytes, a PIL image, or a uint8 array of shape (height, width, 3) "
    "or (frames, height, width, 3)"
)

_lazy_reading = threading.Lock()  # Threads may share a Pillow image that has yet to read its file.


class Samples(NamedTuple):
    times: np.ndarray
    read: Callable[[int], Iterator[ClipInputs]]
    """Streams the clips from the given one on."""


@contextmanager
def open_samples(
    source: Source,
    backbones: Sequence[Backbone],
    sampling: Settings,
    threads: int = 1,
    pulse: Callable[[], None] = lambda: None,
    accelerator: Accelerator = CPU_ONLY,
) -> Iterator[Samples]:
    """Raises ``BadFileError``. An image is a video of one frame."""
    content = _content(source)
    if isinstance(content, Pictures):
        yield _picture_samples(content, backbones, sampling)
    elif holds_image(content):
        short_side = max(b.framing.short_side or b.framing.side for b in backbones)
        with open_pictures(content, short_side, pulse) as pictures:
            yield _picture_samples(pictures, backbones, sampling)
    else:
        with open_video(content, threads, pulse, accelerator) as video:
            clips = plan_clips(video.times, video.duration, sampling)
            framers = [
                video.framer(b.framing, b.temporal and not b.exact_pixels).many for b in backbones
            ]
            read = partial(_clips, video.frames, framers, video.at_once, clips, backbones)
            yield Samples(clips.times, read)


def is_picture(source: Source) -> bool:
    """Whether it is an image and not a video, from its first bytes. A bad input is none."""
    try:
        content = _content(source)
        return content.length == 1 if isinstance(content, Pictures) else holds_image(content)
    except BadFileError:
        return False


def _content(source: object) -> File | Pictures:
    if isinstance(source, str | os.PathLike):
        if "\0" in str(path := Path(source)):
            raise BadFileError(f"this text is not a path; {ACCEPTED}")
        return path
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if isinstance(source, Image.Image) and (data := unread_file(source)):
        return data
    several = isinstance(source, list | tuple) or getattr(source, "ndim", 0) == 4
    frames: Any = source if several else [source]
    if not len(frames):
        raise BadFileError(f"it has no frames; {ACCEPTED}")
    return Pictures(lambda number: _to_image(frames[number]), len(frames))


def unread_file(image: Image.Image) -> bytes | None:
    """The file behind an image fresh from ``Image.open``: it decodes faster, and exactly alike."""
    with _lazy_reading:
        stream = getattr(image, "fp", None)
        if not stream or image._im is not None or stream.closed or image.tell():
            return None
        position = stream.tell()
        stream.seek(0)
        data: bytes = stream.read()
        stream.seek(position)
    return data if IMAGE_SIGNATURE.match(data) or image.format == "GIF" else None


def _to_image(picture: object) -> Image.Image:
    if isinstance(picture, np.ndarray):
        shape = picture.shape
        if picture.dtype != np.uint8 or len(shape) < 2 or shape[2:] not in ((), (1,), (3,), (4,)):
            raise BadFileError(
                f"a {picture.dtype} array of shape {shape} is no picture; {ACCEPTED}"
            )
        check_size(*shape[:2])
        picture = Image.fromarray(picture[..., 0] if shape[2:] == (1,) else picture)
    if not isinstance(picture, Image.Image):
        raise BadFileError(f"a {type(picture).__name__} is no picture; {ACCEPTED}")
    check_size(*picture.size)
    with decoder_errors(DAMAGED):
        with _lazy_reading:
            picture.load()
        return as_shown(picture)


def _picture_samples(
    pictures: Pictures, backbones: Sequence[Backbone], sampling: Settings
) -> Samples:
    def still(_: int) -> Iterator[ClipInputs]:
        image = pictures.picture(0)
        framed = {f: frame_image(image, f) for f in {b.framing for b in backbones}}
        yield [np.broadcast_to(framed[b.framing], (1, *b.input_shape(sampling))) for b in backbones]

    if pictures.length == 1:
        return Samples(np.zeros((1, 2)), still)
    # Pages and frames from memory have no times, so each is one sample.
    seconds = pictures.seconds or [1 / (sampling.fps or backbones[0].fps)] * pictures.length
    bounds = np.cumsum([0, *seconds])
    clips = plan_clips(bounds[:-1], check_duration(bounds[-1]), sampling)
    framers = [partial(map, partial(frame_image, framing=b.framing)) for b in backbones]
    frames = partial(map, pictures.picture)
    return Samples(clips.times, partial(_clips, frames, framers, 1, clips, backbones))


def _clips(
    frames: Callable[[list[int]], Iterator[Any]],
    framers: Sequence[Callable[[list[Any]], Iterable[np.ndarray]]],
    at_once: int,
    clips: Clips,
    backbones: Sequence[Backbone],
    first: int,
) -> Iterator[ClipInputs]:
    remaining = range(first, len(clips))
    wanted = np.zeros((len(backbones), clips.shown[-1] + 1), dtype=bool)
    for clip in remaining:
        for index, backbone in enumerate(backbones):
            wanted[index, clips.frames(clip, backbone.frames)] = True
    numbers = np.flatnonzero(wanted.any(axis=0)).tolist()
    decoded = zip(numbers, frames(numbers), strict=True)
    pictures: dict[tuple[int, int], np.ndarray] = {}
    taken = 0
    for clip in remaining:
        needs = [clips.frames(clip, backbone.frames).tolist() for backbone in backbones]
        earliest, latest = min(map(min, needs)), max(map(max, needs))
        pictures = {key: picture for key, picture in pictures.items() if key[1] >= earliest}
        while (missing := bisect_right(numbers, latest) - taken) > 0:
            fresh = dict(islice(decoded, min(missing, at_once)))
            taken += len(fresh)
            for index, framer in enumerate(framers):
                own = [n for n in fresh if wanted[index, n]]
                framed = framer([fresh[n] for n in own])
                pictures.update(zip(((index, n) for n in own), framed, strict=True))
        stacks = [np.stack([pictures[index, n] for n in need]) for index, need in enumerate(needs)]
        yield [s[None] if b.temporal else s for b, s in zip(backbones, stacks, strict=True)]
    next(decoded, None)  # Lets the reader finish, and report the damage that it met.
