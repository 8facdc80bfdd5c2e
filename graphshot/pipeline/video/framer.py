"""From a decoded frame to a network's view of the picture that a player shows."""

import logging
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from graphshot.errors import BadFileError
from graphshot.pipeline.framing import Framing
from graphshot.pipeline.sources import decoder_errors
from graphshot.pipeline.tones import HLG, PQ, flatten, to_eight_bits, tone_map

log = logging.getLogger(__name__)

MAX_ASPECT = 100
UNSPECIFIED = 2  # In ITU-T H.273.
SENSOR_LAYOUTS = ("gray16", "grayf32")
MATRICES = {1: "ITU709", UNSPECIFIED: "ITU601", 5: "ITU601", 6: "ITU601"}
FULL_RANGE = 2
CHROMA_CENTRES = {0: 0.5, 1: 0.25, 2: 0.5}  # By location: unspecified, left, centre.
MIN_SCALED_FRAMES = 4
MAX_MEAN_DIFFERENCE = 0.05  # In levels, between a device's pixels and FFmpeg's.

Tagged = av.VideoFrame | av.VideoCodecContext


class Scaling(NamedTuple):
    """How to make RGB of 8-bit 4:2:0 frames."""

    width: int
    height: int
    interpolation: str
    matrix: str
    full_range: bool
    chroma_centre: float
    """How far across its two pixels a colour sample lies."""


Scaler = Callable[[Sequence[av.VideoFrame], Scaling], np.ndarray]
"""Does that on a device, giving uint8 (frames, height, width, 3)."""


class Framer:
    """Applies what PyAV does not (pixel shape, rotation, transparency, HDR), then the framing."""

    def __init__(self, framing: Framing, pixel_aspect: float, scaler: Scaler | None = None) -> None:
        self._framing, self.scaler = framing, scaler
        self._pixel_aspect = pixel_aspect
        self._reformatter = VideoReformatter()
        self._matrix: list[int] = []

    @decoder_errors("its pixels cannot be converted")
    def __call__(self, frame: av.VideoFrame) -> np.ndarray:
        """Uint8 of shape (side, side, 3)."""
        shown = frame.width * self._pixel_aspect, frame.height
        if max(shown) > MAX_ASPECT * min(shown):
            raise BadFileError(f"one side is more than the limit of {MAX_ASPECT} times the other")
        plain = repaint(frame)
        scaled = self._reformatter.reformat(
            plain,
            *self._framing.scaled(*shown),
            "rgb48le" if is_hdr(frame) else "rgb24",
            src_colorspace=assumed_colorspace(plain),
            interpolation=self._framing.interpolation.upper(),
            threads=1,
        )
        picture = self._framing.square(self._upright(scaled.to_ndarray(), frame))
        return tone_map(picture, frame.color_trc) if is_hdr(frame) else picture

    def many(self, frames: Sequence[av.VideoFrame]) -> list[np.ndarray]:
        """The same for several frames, on the device while its first picture matches FFmpeg's."""
        pictures = [*map(self, frames[:1])]
        if self.scaler and len(frames) >= MIN_SCALED_FRAMES and (scaling := self._scaling(frames)):
            try:
                scaled = self.scaler(frames, scaling)
                fast = [self._framing.square(self._upright(one, frames[0])) for one in scaled]
                if np.abs(fast[0] - pictures[0].astype(np.int16)).mean() <= MAX_MEAN_DIFFERENCE:
                    return fast
                log.debug("The device's pixels differ from FFmpeg's, so FFmpeg resizes this video")
            except RuntimeError as error:  # It is not the file's fault.
                log.debug("The device cannot resize this video, so FFmpeg does", exc_info=error)
            self.scaler = None
        return [*pictures, *map(self, frames[1:])]

    def _scaling(self, frames: Sequence[av.VideoFrame]) -> Scaling | None:
        """None unless the frames are alike, and of the usual kind."""
        first = frames[0]
        size = self._framing.scaled(first.width * self._pixel_aspect, first.height)
        matrix = assumed_colorspace(first) or MATRICES.get(first.colorspace)
        centre = CHROMA_CENTRES.get(getattr(first, "chroma_location", 1))  # PyAV 18 does not say.
        kinds = {(f.format.name, f.width, f.height, f.colorspace, f.color_range) for f in frames}
        usual = first.format.name in ("yuv420p", "yuvj420p") and not any(map(is_hdr, frames))
        if not (usual and matrix and centre) or len(kinds) > 1 or size[1] == first.height:
            return None
        full_range = first.color_range == FULL_RANGE or first.format.name == "yuvj420p"
        return Scaling(*size, self._framing.interpolation, matrix, full_range, centre)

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


def is_hdr(frame: Tagged) -> bool:
    return frame.color_trc in (PQ, HLG)


def assumed_colorspace(frame: Tagged) -> str | None:
    """What players assume for an untagged frame, where FFmpeg would assume standard definition."""
    layout = frame.format.name if frame.format else ""
    if frame.colorspace != UNSPECIFIED or "y" not in layout or layout.startswith(("gray", "yuvj")):
        return None
    short, long = sorted((frame.width, frame.height))
    return "ITU709" if long >= 1280 or short > 576 or is_hdr(frame) else None


def may_need_repainting(layout: av.VideoFormat) -> bool:
    alpha = layout.has_palette or any(part.is_alpha for part in layout.components)
    return alpha or layout.name.startswith(SENSOR_LAYOUTS)


def repaint(frame: av.VideoFrame) -> av.VideoFrame:
    """The frame itself, unless it is transparent or holds a sensor's numbers."""
    if not may_need_repainting(frame.format):
        return frame
    if frame.format.name.startswith(SENSOR_LAYOUTS):
        return av.VideoFrame.from_ndarray(to_eight_bits(frame.to_ndarray()), "gray")
    pixels = frame.to_ndarray(format="rgba", src_colorspace=assumed_colorspace(frame))
    alpha = pixels[..., 3]
    # Screen recorders leave the fourth byte at zero under a picture that is meant to be seen.
    if alpha.min() == 255 or (not alpha.any() and (pixels != pixels[0, 0]).any()):
        return frame
    return av.VideoFrame.from_ndarray(np.asarray(flatten(Image.fromarray(pixels))), "rgb24")
