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
        scale = self.short_side / min(width, height)
        return round(width * scale), round(height * scale)

    def corner(self, width: int, height: int) -> tuple[int, int]:
        """The left and top of the square in the scaled picture."""
        return (width - self.side) // 2, (height - self.side) // 2
