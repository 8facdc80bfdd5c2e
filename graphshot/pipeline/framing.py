"""How a picture is fitted to a network's input."""

from dataclasses import dataclass
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Framing:
    """Scale the short side to ``short_side``, then keep the central square of ``side`` pixels."""

    side: int
    short_side: int | None = None
    """None squeezes the whole picture into the square."""
    interpolation: Literal["bilinear", "bicubic"] = "bilinear"
    letterbox: bool = False
    """Keep the whole picture and its shape instead, centred on black."""

    def scaled(self, width: float, height: float) -> tuple[int, int]:
        if self.letterbox:
            scale = self.side / max(width, height)
            return max(1, round(width * scale)), max(1, round(height * scale))
        if self.short_side is None:
            return self.side, self.side
        # Rounded down, as torchvision and transformers do: X-CLIP notices a pixel's difference.
        long_side = int(self.short_side * max(width, height) / min(width, height) + 1e-9)
        return (long_side, self.short_side) if width > height else (self.short_side, long_side)

    def corner(self, width: int, height: int) -> tuple[int, int]:
        """The left and top of the square in the scaled picture."""
        return (width - self.side) // 2, (height - self.side) // 2

    def square(self, scaled: np.ndarray) -> np.ndarray:
        """Crop or pad a scaled picture to the square."""
        if self.letterbox:
            gaps = [self.side - length for length in scaled.shape[:2]]
            return np.pad(scaled, [*((gap // 2, gap - gap // 2) for gap in gaps), (0, 0)])
        left, top = self.corner(scaled.shape[1], scaled.shape[0])
        return scaled[top : top + self.side, left : left + self.side]
