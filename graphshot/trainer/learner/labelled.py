"""A collection with its classes, as the numbers that learning and testing work on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from graphshot.pipeline.collection import Collection, block_slices, embed, numbered
from graphshot.pipeline.media import mostly_videos
from graphshot.trainer.learner.examples import Examples


@dataclass(frozen=True)
class LabelledRows:
    """The rows of ``collection`` without a label are the pile."""

    collection: Collection
    classes: Mapping[str, str]
    """Each class's description, or ""."""
    video: bool | None = field(default=None, kw_only=True)
    """Chooses the prompt for names. None follows the paths."""
    owned: bool = field(default=False, kw_only=True)
    """Whether the vectors may be scaled where they lie, which halves the memory of a large fit."""

    @cached_property
    def labels(self) -> np.ndarray:
        """Each row's class number, or -1."""
        return numbered(self.collection.labels, self.classes)

    @cached_property
    def groups(self) -> np.ndarray:
        return np.unique(self.collection.groups, return_inverse=True)[1]

    @cached_property
    def labelled(self) -> np.ndarray:
        return np.flatnonzero(self.labels >= 0)

    @cached_property
    def matrix(self) -> np.ndarray:
        vectors = self.collection.vectors.astype(np.float32, copy=False)
        return embed(vectors, self.collection.widths, in_place=self.owned)

    @cached_property
    def shows_videos(self) -> bool:
        return mostly_videos(self.collection.paths.tolist()) if self.video is None else self.video

    def counts(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self.labels[rows], minlength=len(self.classes))

    def apart_from(self, rows: np.ndarray, test: np.ndarray) -> np.ndarray:
        return rows[~np.isin(self.groups[rows], self.groups[test])]

    def examples(self, rows: np.ndarray) -> Examples:
        blocks = block_slices(self.collection.widths)
        return Examples(self.matrix, blocks, len(self.classes), rows, self.labels[rows])
