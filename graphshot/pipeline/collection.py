"""A feature set in memory: each row is a span of a file's content, with its vector."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise, product
from typing import Self

import numpy as np

from graphshot.pipeline.settings import Settings

WHOLE_FILE = (0.0, np.inf)


@dataclass(frozen=True)
class Collection:
    """Vectors with what is known of their files. Text columns are arrays of ``str``."""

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
    """Float32, of shape (rows, sum(widths))."""
    spans: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    """Start and end in seconds, of shape (rows, 2). A whole file, the default, is 0 to inf."""

    def __post_init__(self) -> None:
        if not len(self.spans):
            object.__setattr__(self, "spans", np.tile(WHOLE_FILE, (len(self), 1)))

    def __len__(self) -> int:
        return len(self.paths)

    @property
    def classes(self) -> list[str]:
        return sorted(set(self.labels.tolist()) - {""})

    @property
    def has_given_group(self) -> np.ndarray:
        """Which rows have a group from a benchmark or a list. The others' group is their hash."""
        return np.isin(self.groups, self.groups[self.groups != self.hashes])

    def select(self, rows: np.ndarray) -> Self:
        """The rows picked by a mask or by row numbers."""
        columns = ("paths", "labels", "groups", "splits", "hashes", "vectors", "spans")
        return replace(self, **{column: getattr(self, column)[rows] for column in columns})

    def without_vectors(self) -> Self:
        """Only what is known of the files, which is far quicker to select from."""
        return replace(self, vectors=self.vectors[:, :0])

    def pooled(self) -> Self:
        """A row for each file, with the mean of its rows, in order of first appearance."""
        _, first, file, counts = np.unique(self.paths, True, True, True)
        together = self.vectors[np.argsort(file, kind="stable")]
        sums = np.add.reduceat(together, np.cumsum(counts) - counts, dtype=np.float64)
        order = np.argsort(first)
        means = (sums / counts[:, None]).astype(np.float32)[order]
        return replace(self.select(first[order]), vectors=means, spans=np.empty((0, 2)))


def numbered(labels: Iterable[str], classes: Iterable[str]) -> np.ndarray:
    """Each label's place among the ``classes``, or -1."""
    numbers = {name: number for number, name in enumerate(classes)}
    listed = labels.tolist() if isinstance(labels, np.ndarray) else labels
    return np.array([numbers.get(label, -1) for label in listed], dtype=int)


def rows_by_number(numbers: np.ndarray) -> list[np.ndarray]:
    """The rows that hold 0, those that hold 1, and so on."""
    return np.split(np.argsort(numbers, kind="stable"), np.bincount(numbers).cumsum()[:-1])


def block_slices(widths: tuple[int, ...]) -> list[slice]:
    """The columns of each backbone in a concatenated vector."""
    return [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]


def chunks(count: int, width: int = 1000) -> list[slice]:
    """Runs of rows that fit the processor's cache."""
    step = max(64, 400_000 // width)
    return [slice(start, start + step) for start in range(0, count, step)]


def unit_length(vectors: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Scale the last axis to length one. Zero vectors stay zero."""
    squares = np.vecdot(vectors, vectors, dtype=np.result_type(vectors, np.float32))
    return np.divide(vectors, np.maximum(np.sqrt(squares), 1e-12)[..., None], out=out)


def embed(vectors: np.ndarray, widths: tuple[int, ...], in_place: bool = False) -> np.ndarray:
    """Give each backbone's block unit length, so that no backbone outweighs another by scale."""
    embedded = vectors if in_place else np.empty(vectors.shape, np.result_type(vectors, np.float32))
    for rows, block in product(chunks(len(vectors)), block_slices(widths)):
        unit_length(vectors[rows, block], out=embedded[rows, block])
    return embedded
