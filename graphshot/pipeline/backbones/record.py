"""What graphshot needs to know about a backbone."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from graphshot.pipeline.framing import Framing
from graphshot.pipeline.settings import Settings

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

Run = Callable[[list[np.ndarray]], np.ndarray]


@dataclass(frozen=True)
class Checkpoint:
    """Weights in one file, which the user may replace with ``--weights``."""

    url: str | None = None
    checksum: str | None = None
    variable: str | None = None
    """An environment variable that names the file."""


@dataclass(frozen=True)
class HubModel:
    repo: str
    commit: str


@dataclass(frozen=True)
class Head:
    """The classifier that a backbone was pretrained with."""

    names: tuple[str, ...]
    rows: np.ndarray
    bias: np.ndarray


@dataclass(frozen=True)
class Runner:
    """``run`` maps a batch of uint8 inputs to vectors, on up to ``streams`` threads at once."""

    run: Run
    batch_size: int = 1
    streams: int = 1
    run_alone: Run | None = None
    """The same on all the cores, for when nothing else is waiting."""
    device: str | None = None
    """Where it runs, if that may not be the device that was asked for."""
    precision: str = ""


@dataclass(frozen=True, kw_only=True)
class Backbone:
    """Plain data and lazy loaders: defining one must not import torch."""

    name: str
    width: int | None
    """The length of its vectors, if known before it runs."""
    weights: Checkpoint | HubModel | None
    load: Callable[[Path], Any]
    """Builds the torch module from the weights."""
    forward: Callable[[Any, Any], Any] = lambda network, pixels: network(pixels)
    """Maps normalised pixels (batch, [frames,] 3, side, side) to vectors (batch, width)."""
    framing: Framing
    mean: tuple[float, ...] = (0.5, 0.5, 0.5)
    std: tuple[float, ...] = (0.5, 0.5, 0.5)
    temporal: bool = False
    """Whether it reads a clip at once. Otherwise its vectors are averaged over the frames."""
    frames: int | None = 2
    """How many frames it takes from a clip. None takes them all."""
    clip_frames: int = 64
    min_clip_frames: int = 1
    fps: float = 25
    bfloat16: bool | Literal["products"] = False
    """Whether bfloat16 keeps cosine 0.999 to float32: throughout, or in its linear layers alone."""
    exact_pixels: bool = False
    """Whether a tiny change of input can change its vector much. A GPU then takes no short cut."""
    encode_text: Callable[[Path, list[str]], np.ndarray] | None = None
    head: Callable[[Path], Head] | None = None
    runner: Callable[[Path, str], Runner] | None = None
    """Starts it on a device without torch or OpenVINO, in place of ``load``."""

    def input_shape(self, settings: Settings) -> tuple[int, ...]:
        picture = (self.framing.side, self.framing.side, 3)
        length = self.frames or settings.clip_frames or self.clip_frames
        return (length, *picture) if self.temporal else picture

    @property
    def preprocessing(self) -> str:
        scaling = f"short side {self.framing.short_side}" if self.framing.short_side else "whole"
        return (
            f"{self.frames or 'all'} frames, {scaling}, {self.framing.interpolation}, "
            f"side {self.framing.side}, mean {list(self.mean)}, std {list(self.std)}"
        )
