"""Extracted items, wherever they are kept: in a table, a unit file or memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from graphshot.pipeline.collection import block_slices
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.steps import STEPPED, summarise


class Vectors(NamedTuple):
    """The vectors of some items. Each item's clips follow those of the item before."""

    pooled: np.ndarray
    clips: np.ndarray
    times: np.ndarray
    counts: np.ndarray

    @classmethod
    def pool(cls, clips: Sequence[np.ndarray], times: Sequence[np.ndarray]) -> Self:
        """From each item's clip vectors and times."""
        pooled = [item.mean(axis=0, dtype=np.float64) for item in clips]
        return cls(
            np.array(pooled, dtype=np.float32),
            np.concatenate(clips, dtype=np.float32),
            np.concatenate(times, dtype=np.float64),
            np.array([len(item) for item in clips]),
        )

    def by_file(self, settings: Sequence[Settings], widths: tuple[int, ...]) -> np.ndarray:
        """What a classifier sees of each item: ``pooled``, with stepped backbones summarised."""
        vectors = self.pooled.copy()
        for one, columns in zip(settings, block_slices(widths), strict=True):
            for row, (clips, times) in enumerate(self.by_item() if one.backbone in STEPPED else ()):
                if times.any():
                    vectors[row, columns] = summarise(clips[:, columns], times)
        return vectors

    def take(self, rows: np.ndarray) -> Self:
        if np.array_equal(rows, np.arange(len(self.counts))):
            return self
        clips = clip_rows(self.counts, rows)
        return type(self)(
            self.pooled[rows], self.clips[clips], self.times[clips], self.counts[rows]
        )

    def by_item(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each item's clip vectors and times."""
        ends = np.cumsum(self.counts)[:-1]
        return list(zip(np.split(self.clips, ends), np.split(self.times, ends), strict=True))


def clip_rows(counts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The positions of these items' clips among the clips of all items."""
    starts, taken = np.cumsum(counts) - counts, counts[rows]
    return np.repeat(starts[rows] - (np.cumsum(taken) - taken), taken) + np.arange(taken.sum())


@dataclass(frozen=True, eq=False)
class Rows:
    """An index of extracted items, whose vectors are read on demand."""

    keys: list[str]
    hashes: list[str]
    sizes: list[int]
    counts: list[int]
    widths: tuple[int, ...]
    failures: dict[str, str]
    """The reason, by key, for each file that gave no vectors."""
    read: Callable[[np.ndarray], Vectors]
    sound: Callable[[np.ndarray], np.ndarray] = lambda rows: np.ones(len(rows), bool)
    """Which of these rows are free of damage."""
    legacy: bool = False
    """Whether the first release may have made them, which misread some kinds of file."""


Location = tuple[Rows, int]


def gather(locations: Sequence[Location]) -> Vectors:
    """Read items from wherever they are, each source once, and return them in the order given."""
    positions: dict[Rows, list[int]] = {}
    for position, (source, _) in enumerate(locations):
        positions.setdefault(source, []).append(position)
    blocks = [
        source.read(np.array([locations[position][1] for position in taken]))
        for source, taken in positions.items()
    ]
    if len(blocks) == 1:
        return blocks[0]
    joined = Vectors(*map(np.concatenate, zip(*blocks, strict=True)))
    return joined.take(np.argsort(np.concatenate(list(positions.values()))))


def blocks_of(counts: Sequence[int] | np.ndarray, width: int) -> list[slice]:
    """Runs of items whose clips take about 28 MB, so that copying a set needs little memory."""
    block = np.cumsum(counts) * width // 7_000_000
    starts = np.flatnonzero(np.diff(block, prepend=-1)).tolist()
    return [slice(*ends) for ends in zip(starts, [*starts[1:], len(block)], strict=False)]
