"""Finding files that are copies of each other, also after resizing or re-encoding."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from graphshot.errors import BadFileError
from graphshot.kg.adjacency import nearest_neighbours
from graphshot.pipeline.collection import Collection, unit_length
from graphshot.pipeline.groups import components, equal_rows
from graphshot.pipeline.media import is_image
from graphshot.pipeline.thumbnails import thumbnail
from graphshot.trainer.related import class_spreads
from graphshot.trainer.sketch import NEIGHBOURS, Neighbours, Sketch

RATIO = 0.2
"""A copy is five times nearer than the eighth nearest file, and than the spread of its class."""
SIDE, LEAST_CORRELATION = 16, 0.975
MOST_READ, MOST_BYTES = 2000, 50e6

_pixels: dict[str, np.ndarray] = {}
"""The last call's tiny pictures, by content hash, since labelling trains again and again."""


def find_duplicates(sketch: Sketch, labels: np.ndarray) -> np.ndarray:
    """A number for each row, which its copies share. ``labels`` are class names, or "".

    Compression can move a small picture's features further than another picture lies, so the
    pictures with the nearest neighbours are compared by their pixels, as far as time allows.
    """
    collection = sketch.collection
    links = [equal_rows(collection.hashes)]
    rows = np.unique(links[0][1])
    if len(rows) > 2 and sketch.is_wide:
        _, nearest = found = sketch.neighbours(rows)
        ratios = _ratios(sketch.points[rows], labels[rows], found)
        pixels = _read(collection, rows[np.argsort(ratios[:, 0], kind="stable")])
        read = np.isin(collection.hashes[rows], [*pixels]) & (len(pixels) > 2)
        starts, ranks = np.nonzero((ratios < RATIO) & ~(read[:, None] & read[nearest]))
        links.append((rows[starts], rows[nearest[starts, ranks]]))
        if len(rows := rows[read]):
            pictures = np.array([pixels[key] for key in collection.hashes[rows]])
            correlations, nearest = found = nearest_neighbours(pictures, NEIGHBOURS)
            ratios = _ratios(pictures, labels[rows], found)
            starts, ranks = np.nonzero((ratios < RATIO) & (correlations > LEAST_CORRELATION))
            links.append((rows[starts], rows[nearest[starts, ranks]]))
    return components(len(collection), *links)


def _ratios(points: np.ndarray, labels: np.ndarray, neighbours: Neighbours) -> np.ndarray:
    """The distance to each of a row's nearest rows, against the usual one."""
    cosines, nearest = neighbours
    spreads = class_spreads(points, np.unique(labels, return_inverse=True)[1])
    usual = np.clip(1 - cosines[:, -1], 1e-6, spreads)
    return (1 - cosines) / np.minimum(usual[:, None], usual[nearest])


def _read(collection: Collection, rows: np.ndarray) -> dict[str, np.ndarray]:
    """The first of ``rows`` as tiny pictures, whose inner products are correlations."""
    global _pixels
    found, budget = {}, MOST_BYTES
    for row in rows[: MOST_READ if collection.root else 0]:
        path, key = Path(collection.root, collection.paths[row]), str(collection.hashes[row])
        with suppress(BadFileError, OSError):
            if is_image(path.name) and (budget := budget - path.stat().st_size) > 0:
                found[key] = _pixels[key] if key in _pixels else _tiny(path)
    _pixels = found
    return found


def _tiny(path: Path) -> np.ndarray:
    picture = thumbnail(path, 4 * SIDE).resize((SIDE, SIDE), Image.Resampling.BOX)
    pixels = np.asarray(picture, dtype=np.float32)
    return unit_length((pixels - pixels.mean(axis=(0, 1))).ravel())
