"""The rows that a learner works on, with the statistics of their classes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from graphshot.trainer.baselines import class_means
from graphshot.trainer.splits import balanced_sample


@dataclass(frozen=True)
class Examples:
    """Some rows of one shared matrix, so that taking a subset copies no vector."""

    matrix: np.ndarray
    """Vectors in which each backbone's block has unit length."""
    blocks: list[slice]
    class_count: int
    rows: np.ndarray
    labels: np.ndarray
    """Class numbers, or -1 for a row of the pile."""

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, picks: np.ndarray) -> Self:
        return replace(self, rows=self.rows[picks], labels=self.labels[picks])

    def sample(self, most: int) -> Self:
        return self if len(self) <= most else self.select(balanced_sample(self.labels, most))

    @property
    def vectors(self) -> np.ndarray:
        return self.matrix[self.rows]

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=self.class_count)

    @cached_property
    def seen(self) -> np.ndarray:
        return self.counts > 0

    @cached_property
    def means(self) -> np.ndarray:
        """Of shape (classes, width); zero for a class without examples."""
        labels = np.full(len(self.matrix), -1)
        labels[self.rows] = self.labels
        return class_means(self.matrix, labels, self.class_count)

    @cached_property
    def centre(self) -> np.ndarray:
        """The mean of the class means, which a large class cannot pull its way."""
        return self.means.sum(axis=0) / max(1, int(self.seen.sum()))
