"""The rows that a learner works on, with the statistics of their classes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from graphshot.pipeline.collection import chunks
from graphshot.trainer.baselines import class_means
from graphshot.trainer.learner.scatter import Scatter
from graphshot.trainer.splits import balanced_sample

MOST_SCATTER_ROWS = 20_000


@dataclass(frozen=True)
class Examples:
    """Some rows of one shared matrix, so that taking a subset copies no vector."""

    matrix: np.ndarray
    """Vectors in which each backbone's block has unit length."""
    blocks: list[slice]
    class_count: int
    rows: np.ndarray
    labels: np.ndarray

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

    @property
    def label_of_each_row(self) -> np.ndarray:
        """For the whole matrix, with -1 for a row that is not among these."""
        labels = np.full(len(self.matrix), -1)
        labels[self.rows] = self.labels
        return labels

    @cached_property
    def means(self) -> np.ndarray:
        """Of shape (classes, width); zero for a class without examples."""
        return class_means(self.matrix, self.label_of_each_row, self.class_count)

    @cached_property
    def centre(self) -> np.ndarray:
        """The mean of the class means, which a large class cannot pull its way."""
        return self.means.sum(axis=0) / max(1, int(self.seen.sum()))

    @cached_property
    def scatter(self) -> Scatter:
        sample = self.sample(MOST_SCATTER_ROWS)
        sample = sample.select(self.counts[sample.labels] > 1)
        residuals = sample.vectors
        for part in chunks(len(sample)):
            residuals[part] -= self.means[sample.labels[part]]
        return Scatter.of(self.counts, (self.means - self.centre) * self.seen[:, None], residuals)

    @cached_property
    def scatters(self) -> list[Scatter]:
        """One for each backbone."""
        return [*map(self.scatter.columns, self.blocks)]
