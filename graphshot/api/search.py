"""Finding files, and moments inside videos, by words or by example."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from graphshot.api.answers import check_top
from graphshot.api.stores import load_current, store_url
from graphshot.errors import GraphshotError
from graphshot.pipeline.backbones import reads_text, text_vectors
from graphshot.pipeline.collection import Collection, block_slices, unit_length
from graphshot.pipeline.encoder import Encoder, hash_input, named
from graphshot.pipeline.samples import Source
from graphshot.pipeline.settings import UNKNOWN_BACKBONE
from graphshot.pipeline.store import Store
from graphshot.pipeline.store.weights import fetch_weights

MOMENTS_APART = 10.0
"""Seconds. A clip nearer than this to a better one of its video shows the same moment."""


@dataclass(frozen=True)
class Match:
    """``score`` is a cosine. ``start`` and ``end`` are seconds of a video, or None."""

    path: str
    score: float
    start: float | None = None
    end: float | None = None


@dataclass(frozen=True)
class Matches:
    root: str
    """The folder that the paths start from."""
    results: list[Match]


def search(
    text: str | None = None,
    *,
    like: Source | None = None,
    top: int = 10,
    features: str | None = None,
    dataset: str | None = None,
    store: str | Path | None = None,
) -> Matches:
    """The best matches in a feature set for some words, or for a file, picture or array."""
    check_top(top)
    if (like is None) == (not text or not text.strip()):
        raise GraphshotError('Pass either words, as in `search "a red car"`, or --like FILE.')
    examples = [] if like is None else named([like])
    clips = load_current(features, dataset=dataset, store=store, clips=True)
    fetch_weights(Store.open(store_url(store)).files, clips.settings)
    index = Index(clips)
    scores = index.like(_vector(clips, examples[0][1])) if examples else index.text(text or "")
    results = []
    for row in index.best(scores, top):
        span = clips.spans[row].round(3).tolist() if np.isfinite(clips.spans[row, 1]) else ()
        results.append(Match(str(clips.paths[row]), round(float(scores[row]), 4), *span))
    return Matches(clips.root, results)


def _vector(clips: Collection, example: Source) -> np.ndarray:
    """A file of the collection is known by its bytes, which spares loading the networks."""
    if (known := clips.hashes == hash_input(example)).any():
        return clips.vectors[known].mean(axis=0)
    if any(one.backbone == UNKNOWN_BACKBONE for one in clips.settings):
        raise GraphshotError(
            f"{clips.name} came from an unknown backbone, so a new file cannot be compared with "
            "it. Import the features with --backbone."
        )
    return Encoder(clips.settings).encode([example])[0]


class Index:
    """Exact search, in one pass over the vectors and without a copy of them."""

    def __init__(self, clips: Collection) -> None:
        self._clips, self._blocks = clips, block_slices(clips.widths)
        self._parts = parts = [clips.vectors[:, block] for block in self._blocks]
        self._scales = [1 / np.sqrt(np.einsum("ij,ij->i", part, part) + 1e-24) for part in parts]
        # One more in the count keeps a lone file from being its own centre.
        self._centres = [s @ p / (len(p) + 1) for p, s in zip(parts, self._scales, strict=True)]
        self._distances = [
            np.sqrt(np.maximum(1 - 2 * self._project(n, centre) + centre @ centre, 1e-12))
            for n, centre in enumerate(self._centres)
        ]

    def text(self, words: str) -> np.ndarray:
        """Each row's cosine to the words, averaged over the backbones that read text."""
        cosines = [
            self._project(n, text_vectors(one, [words.strip()])[0])
            for n, one in enumerate(self._clips.settings)
            if reads_text(one)
        ]
        if not cosines:
            raise GraphshotError(
                f"The backbones of {self._clips.name} cannot read words. Search by example, or "
                "extract with --backbone siglip2 or xclip."
            )
        return np.mean(cosines, axis=0)

    def like(self, vector: np.ndarray) -> np.ndarray:
        """Each row's cosine to a vector, less what all the rows have in common."""
        cosines = []
        for n, (block, centre) in enumerate(zip(self._blocks, self._centres, strict=True)):
            query = unit_length(unit_length(vector[block]) - centre)
            cosines.append((self._project(n, query) - centre @ query) / self._distances[n])
        return np.mean(cosines, axis=0).clip(-1, 1)

    def best(self, scores: np.ndarray, count: int) -> list[int]:
        """The best rows, one for each moment."""
        rows: list[int] = []
        taken: dict[str, list[np.ndarray]] = {}
        for row in np.argsort(-scores, kind="stable"):
            span, others = self._clips.spans[row], taken.setdefault(self._clips.paths[row], [])
            if all(max(span[0] - end, start - span[1]) >= MOMENTS_APART for start, end in others):
                others.append(span)
                rows.append(int(row))
            if len(rows) == count:
                break
        return rows

    def _project(self, block: int, query: np.ndarray) -> np.ndarray:
        return self._parts[block] @ query.astype(np.float32) * self._scales[block]
