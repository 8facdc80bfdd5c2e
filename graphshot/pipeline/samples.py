"""Network inputs from a file: one decoding pass feeds every backbone."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphshot.errors import BadFileError
from graphshot.pipeline.backbones.record import Backbone
from graphshot.pipeline.images import frame_image, read_image
from graphshot.pipeline.media import is_image
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.video.clips import Clips, plan_clips
from graphshot.pipeline.video.reader import Video, open_video

ClipInputs = list[np.ndarray]
"""For each backbone, uint8 of shape (inputs, *input_shape). Their outputs are averaged."""


class Samples(NamedTuple):
    times: np.ndarray
    read: Callable[[int], Iterator[ClipInputs]]
    """Streams the clips from the given one on."""


@contextmanager
def open_samples(
    path: Path,
    backbones: Sequence[Backbone],
    sampling: Settings,
    threads: int = 1,
    pulse: Callable[[], None] = lambda: None,
) -> Iterator[Samples]:
    """Raises ``BadFileError``. An image is a video of one frame."""
    if not path.stat().st_size:
        raise BadFileError("the file is empty")
    if is_image(path.name):
        yield Samples(np.zeros((1, 2)), lambda _: _image_inputs(path, backbones, sampling))
        return
    with open_video(path, threads, pulse) as video:
        clips = plan_clips(video.times, video.duration, sampling)
        yield Samples(clips.times, lambda first: _video_inputs(video, clips, backbones, first))


def _image_inputs(
    path: Path, backbones: Sequence[Backbone], sampling: Settings
) -> Iterator[ClipInputs]:
    image = read_image(path, max(b.framing.short_side or b.framing.side for b in backbones))
    yield [
        np.broadcast_to(frame_image(image, b.framing), (1, *b.input_shape(sampling)))
        for b in backbones
    ]


def _video_inputs(
    video: Video, clips: Clips, backbones: Sequence[Backbone], first: int
) -> Iterator[ClipInputs]:
    remaining = range(first, len(clips))
    wanted = np.zeros((len(backbones), len(video.times)), dtype=bool)
    for clip in remaining:
        for index, backbone in enumerate(backbones):
            wanted[index, clips.frames(clip, backbone.frames)] = True
    numbers = np.flatnonzero(wanted.any(axis=0)).tolist()
    decoded = zip(numbers, video.frames(numbers), strict=True)
    framers = [video.framer(backbone.framing) for backbone in backbones]
    pictures: dict[tuple[int, int], np.ndarray] = {}
    reached = -1
    for clip in remaining:
        needs = [clips.frames(clip, backbone.frames).tolist() for backbone in backbones]
        earliest, latest = min(map(min, needs)), max(map(max, needs))
        pictures = {key: picture for key, picture in pictures.items() if key[1] >= earliest}
        while reached < latest:
            reached, frame = next(decoded)
            for index in np.flatnonzero(wanted[:, reached]).tolist():
                pictures[index, reached] = framers[index](frame)
        stacks = [np.stack([pictures[index, n] for n in need]) for index, need in enumerate(needs)]
        yield [s[None] if b.temporal else s for b, s in zip(backbones, stacks, strict=True)]
    next(decoded, None)  # Lets the reader finish, and report the damage that it met.
