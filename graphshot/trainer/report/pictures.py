"""Pictures that travel inside the page."""

import base64
import io
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from graphshot.errors import BadFileError
from graphshot.pipeline.thumbnails import thumbnail

THUMBNAIL_SIDE = 160
THREADS = 4


def data_url(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def thumbnails(root: str, paths: list[str]) -> list[str]:
    """A data URL for each file, or "" for one that is gone, imported or unreadable."""

    def read(path: str) -> str:
        try:
            return _embed(thumbnail(Path(root, path), THUMBNAIL_SIDE), "jpeg") if root else ""
        except (BadFileError, OSError):
            return ""

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(read, paths))


def heat_map(shares: np.ndarray) -> str:
    """One pixel a cell: blue on the diagonal, and red off it, darkest for the commonest error."""
    diagonal = np.eye(len(shares), dtype=bool)
    strength = np.where(diagonal, shares, shares / (shares[~diagonal].max() or 1))
    shade = Image.fromarray((255 * np.sqrt(strength)).astype(np.uint8))
    right, wrong = (ImageOps.colorize(shade, "white", ink) for ink in ("#1d5fa8", "#b3261e"))
    return _embed(Image.composite(right, wrong, Image.fromarray(diagonal)), "png")


def _embed(picture: Image.Image, kind: str) -> str:
    data = io.BytesIO()
    picture.save(data, kind)
    return data_url(data.getvalue(), kind)
