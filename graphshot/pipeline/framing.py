"""How a picture is fitted to a network's input."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Framing:
    """Scale the short side to ``short_side``, then keep the central square of ``side`` pixels."""

    side: int
    short_side: int | None = None
    """None squeezes the whole picture into the square."""
    interpolation: Literal["bilinear", "bicubic"] = "bilinear"

    def scaled(self, width: float, height: float) -> tuple[int, int]:
        if self.short_side is None:
            return self.side, self.side
        # Rounded down, as torchvision and transformers do: X-CLIP notices a pixel's difference.
        long_side = int(self.short_side * max(width, height) / min(width, height) + 1e-9)
        return (long_side, self.short_side) if width > height else (self.short_side, long_side)

    def corner(self, width: int, height: int) -> tuple[int, int]:
        """The left and top of the square in the scaled picture."""
        return (width - self.side) // 2, (height - self.side) // 2
