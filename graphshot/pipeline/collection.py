"""A feature set in memory: one row for each item."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise, product
from typing import Self

import numpy as np

from graphshot.pipeline.settings import Settings

ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Collection:
    """Pooled vectors with what is known of their items. Text columns are arrays of ``str``."""

    name: str
    dataset: str
    root: str
    """The folder that ``paths`` are relative to. Empty for imported features."""
    settings: tuple[Settings, ...]
    """One for each backbone, in the order of their columns in ``vectors``."""
    widths: tuple[int, ...]
    paths: np.ndarray
    labels: np.ndarray
    """Class names as on disk. Empty for an unlabelled item."""
    groups: np.ndarray
    """Items that share a source or their bytes share a group. Never empty."""
    splits: np.ndarray
    """The official split: ``train``, ``val``, ``test`` or empty."""
    hashes: np.ndarray
    vectors: np.ndarray
    """Float32, of shape (items, sum(widths))."""

    def __len__(self) -> int:
        return len(self.paths)

    @property
    def classes(self) -> list[str]:
        return sorted(set(self.labels.tolist()) - {""})

    def select(self, rows: np.ndarray) -> Self:
        """The items picked by a mask or by row numbers."""
        columns = ("paths", "labels", "groups", "splits", "hashes", "vectors")
        return replace(self, **{column: getattr(self, column)[rows] for column in columns})


def block_slices(widths: tuple[int, ...]) -> list[slice]:
    """The columns of each backbone in a concatenated vector."""
    return [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]


def unit_length(vectors: np.ndarray) -> np.ndarray:
    """Scale the last axis to length one. Zero vectors stay zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def embed(vectors: np.ndarray, widths: tuple[int, ...]) -> np.ndarray:
    """Give each backbone's block unit length, so that no backbone outweighs another by scale."""
    embedded = np.empty(vectors.shape, np.result_type(vectors, np.float32))
    for start, block in product(range(0, len(vectors), ROWS_AT_ONCE), block_slices(widths)):
        rows = slice(start, start + ROWS_AT_ONCE)
        embedded[rows, block] = unit_length(vectors[rows, block])
    return embedded


def merge_groups(groups: Sequence[str], hashes: Sequence[str]) -> list[str]:
    """Join the groups that share a file's bytes. An item without a group gets its hash as one."""
    parent: dict[str, str] = {}

    def leader(group: str) -> str:
        while group in parent:
            above = parent[group]
            parent[group] = parent.get(above, above)
            group = above
        return group

    own = [group or digest for group, digest in zip(groups, hashes, strict=True)]
    first: dict[str, str] = {}
    for group, digest in zip(own, hashes, strict=True):
        kept, joined = sorted((leader(group), leader(first.setdefault(digest, group))))
        if kept != joined:
            parent[joined] = kept
    return [leader(group) for group in own]
