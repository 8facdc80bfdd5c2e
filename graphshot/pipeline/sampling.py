"""From what the user asked for to the settings of each backbone."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from graphshot.errors import GraphshotError
from graphshot.pipeline.backbones import Backbone, Checkpoint, get_backbone
from graphshot.pipeline.backbones.weights import identify_weights
from graphshot.pipeline.settings import Settings

MAX_CLIP_FRAMES = 1024
MAX_CLIPS = 10_000
MAX_FPS = 1000


def parse_backbones(names: str) -> list[Backbone]:
    return [get_backbone(name) for name in dict.fromkeys(n.strip() for n in names.split("+"))]


def choose_settings(
    backbones: Sequence[Backbone],
    *,
    weights: Path | None = None,
    clips: int | Literal["all"] = "all",
    clip_frames: int | None = None,
    stride: int | None = None,
    fps: float | Literal["native"] | None = None,
    int8: bool = False,
) -> tuple[Settings, ...]:
    """All the backbones share one set of clips, by default those of the first."""
    clip_frames = backbones[0].clip_frames if clip_frames is None else clip_frames
    fps = backbones[0].fps if fps is None else fps
    _check_range("--clips", 1 if clips == "all" else clips, MAX_CLIPS)
    _check_range("--clip-frames", clip_frames, MAX_CLIP_FRAMES)
    _check_range("--stride", 1 if stride is None else stride, math.inf)
    _check_range("--fps", 1 if fps == "native" else fps, MAX_FPS)
    if stride and clips != "all":
        raise GraphshotError("--stride covers the whole video. Leave out --clips or --stride.")
    for backbone in backbones:
        if clip_frames < backbone.min_clip_frames:
            raise GraphshotError(
                f"{clip_frames} frames are too few for {backbone.name}. "
                f"Pass --clip-frames {backbone.min_clip_frames} or more."
            )
    if weights and sum(isinstance(b.weights, Checkpoint) for b in backbones) != 1:
        raise GraphshotError(
            "--weights needs exactly one backbone that loads a file: i3d, i3d-r50 or conv4."
        )
    return tuple(
        Settings(
            backbone.name,
            identify_weights(backbone, weights),
            clips=None if clips == "all" else clips,
            clip_frames=clip_frames,
            stride=stride,
            fps=None if fps == "native" else float(fps),
            precision="int8" if int8 else "float",
            preprocessing=backbone.preprocessing,
        )
        for backbone in backbones
    )


def is_current(settings: Settings) -> bool:
    """Whether its backbone still prepares pictures in that way."""
    return settings.preprocessing == get_backbone(settings.backbone).preprocessing


def _check_range(flag: str, value: object, limit: float) -> None:
    if not (isinstance(value, int | float) and 0 < value <= limit):
        raise GraphshotError(f"{flag} must be a number above 0, at most {limit}; got {value!r}.")
