"""From a decoded frame to a network's view of the picture that a player shows."""

from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from graphshot.errors import BadFileError
from graphshot.pipeline.framing import Framing

MAX_ASPECT = 100


class Framer:
    """Applies pixel shape, rotation and mirroring, which PyAV does not, then the framing."""

    def __init__(self, framing: Framing, pixel_aspect: float) -> None:
        self._framing = framing
        self._pixel_aspect = pixel_aspect
        self._reformatter = VideoReformatter()
        self._matrix: list[int] = []

    def __call__(self, frame: av.VideoFrame) -> np.ndarray:
        """Uint8 of shape (side, side, 3)."""
        shown = frame.width * self._pixel_aspect, frame.height
        if max(shown) > MAX_ASPECT * min(shown):
            raise BadFileError(f"one side is more than the limit of {MAX_ASPECT} times the other")
        width, height = self._framing.scaled(*shown)
        interpolation = self._framing.interpolation.upper()
        scaled = self._reformatter.reformat(
            frame, width, height, "rgb24", interpolation=interpolation, threads=1
        )
        picture = self._upright(scaled.to_ndarray(), frame)
        left, top = self._framing.corner(picture.shape[1], picture.shape[0])
        return picture[top : top + self._framing.side, left : left + self._framing.side]

    def _upright(self, picture: np.ndarray, frame: av.VideoFrame) -> np.ndarray:
        """A display matrix sends (x, y) to (ax + cy, bx + dy)."""
        if not self._matrix:
            data: Any = frame.side_data.get("DISPLAYMATRIX")
            self._matrix = (
                np.frombuffer(bytes(data), np.int32)[:5].tolist() if data else [1, 0, 0, 0, 1]
            )
        a, b, _, c, d = self._matrix
        if abs(b) > abs(a):
            picture, a, d = picture.swapaxes(0, 1), c, b
        return picture[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
