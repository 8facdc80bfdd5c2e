"""Everything that shapes a backbone's numbers."""

from dataclasses import dataclass
from typing import Literal

UNKNOWN_BACKBONE = "unknown"
"""Stands for the backbone of features that were imported without naming one."""


@dataclass(frozen=True)
class Settings:
    """How one backbone turns a file into vectors. Different settings never share a feature set."""

    backbone: str
    weights: str = ""
    """SHA-256 of a checkpoint file, or the commit of a hub model. Empty when unknown."""
    clips: int | None = None
    """Clips spread evenly over a video. None covers the whole video."""
    clip_frames: int | None = None
    stride: int | None = None
    """Frames between the centres of sliding windows. None puts the clips back to back."""
    fps: float | None = None
    """The rate at which frames are sampled. None takes every frame."""
    precision: Literal["float", "int8"] = "float"
    calibration: str = ""
    """SHA-256 of the quantised model, for int8."""
    preprocessing: str = ""
