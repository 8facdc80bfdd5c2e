"""Reading an image as a viewer shows it."""

from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageOps

from graphshot.errors import BadFileError
from graphshot.pipeline.framing import Framing

MAX_PIXELS = 250_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF", "PPM", "JPEG2000")

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow warns above this, and refuses at twice as much.


def read_image(path: Path, short_side: int | None = None) -> Image.Image:
    """The upright RGB picture. Given the ``short_side`` needed, a large JPEG decodes smaller."""
    try:
        with Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if short_side:
                image.draft(None, (2 * short_side, 2 * short_side))
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
            return _to_rgb(image)
    except Image.DecompressionBombError:
        raise BadFileError(f"more than the limit of {MAX_PIXELS:,} pixels; scale it down") from None
    except Image.UnidentifiedImageError:
        raise BadFileError("not an image in a supported format") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise BadFileError(f"damaged image: {error}") from None


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255, not scale them.
        full_scale = 1 if image.mode == "F" else 65535
        values = np.asarray(image, dtype=np.float32)
        values = values * (255 / max(full_scale, values.max()))
        image = Image.fromarray(values.clip(0).round().astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def frame_image(image: Image.Image, framing: Framing) -> np.ndarray:
    """The network's view of an image: uint8 of shape (side, side, 3)."""
    width, height = framing.scaled(*image.size)
    left, top = framing.corner(width, height)
    across, down, side = image.width / width, image.height / height, framing.side
    right, bottom = min((left + side) * across, image.width), min((top + side) * down, image.height)
    resampling = Image.Resampling[framing.interpolation.upper()]
    box = (left * across, top * down, right, bottom)
    return np.asarray(image.resize((side, side), resampling, box=box))
