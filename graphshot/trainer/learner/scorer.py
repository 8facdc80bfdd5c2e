"""Each source of knowledge gives one linear score for each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class LinearScorer:
    weights: np.ndarray
    """Of shape (classes, width)."""
    bias: np.ndarray

    @classmethod
    def on_block(cls, rows: np.ndarray, block: slice, width: int) -> Self:
        """A scorer that reads one backbone's columns."""
        weights = np.zeros((len(rows), width), dtype=np.float32)
        weights[:, block] = rows
        return cls(weights, np.zeros(len(rows), dtype=np.float32))

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.weights.T + self.bias

    @property
    def scored(self) -> np.ndarray:
        """Which classes it says anything about."""
        return np.asarray(self.weights.any(axis=1))

    def times(self, factor: float | np.ndarray) -> Self:
        """Scale by one factor, or by one for each class."""
        factor = np.asarray(factor, self.weights.dtype)
        return type(self)(factor[..., None] * self.weights, factor * self.bias)

    def plus(self, offset: float | np.ndarray) -> Self:
        return type(self)(self.weights, self.bias + np.asarray(offset, self.bias.dtype))

    def around(self, centre: np.ndarray) -> Self:
        """The same directions, scoring zero at ``centre``."""
        return type(self)(self.weights, -self.weights @ centre)


def total(scorers: Sequence[LinearScorer]) -> LinearScorer:
    weights, bias = [one.weights for one in scorers], [one.bias for one in scorers]
    return LinearScorer(np.sum(weights, axis=0), np.sum(bias, axis=0))
