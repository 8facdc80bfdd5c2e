"""Collections of made-up vectors whose sources are known."""

import numpy as np

from graphshot.pipeline.collection import Collection
from graphshot.pipeline.settings import UNKNOWN_BACKBONE, Settings

WIDTH = 64


def collection_of(paths, vectors, root=""):
    """The first folder of a path is its class, unless it is ``unlabelled``."""
    paths, hashes = np.array(paths), np.array([f"{row:064x}" for row in range(len(paths))])
    labels = np.char.replace(np.char.partition(paths, "/")[:, 0], "unlabelled", "")
    settings, widths = (Settings(UNKNOWN_BACKBONE),), (vectors.shape[1],)
    columns = paths, labels, hashes, np.full(len(paths), "", "U5"), hashes
    return Collection("x", "folder", str(root), settings, widths, *columns, vectors.astype("f4"))


def frames(name="{c}/v{v}/{f}.jpg", shape=(4, 5, 6), spreads=(1, 1, 0.3), seed=0):
    """Classes of videos of frames, each level spread about the last, and each row's video."""
    random = np.random.default_rng(seed)
    vectors = sum(
        spread * random.normal(size=(*shape[: level + 1], *[1] * (2 - level), WIDTH))
        for level, spread in enumerate(spreads)
    )
    places = list(np.ndindex(shape))
    paths = [name.format(c=c, v=v, f=f, any=random.bytes(4).hex()) for c, v, f in places]
    videos = np.arange(len(places)) // shape[2]
    return collection_of(paths, 1 + vectors.reshape(-1, WIDTH)), videos
