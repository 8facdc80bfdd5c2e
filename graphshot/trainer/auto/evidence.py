"""Each source of knowledge gives one linear score for each class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Evidence:
    source: str
    weights: np.ndarray
    """Of shape (classes, width)."""
    bias: np.ndarray

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.weights.T + self.bias

    def times(self, factor: float | np.ndarray) -> Self:
        """Scale by one factor, or by one for each class."""
        factor = np.asarray(factor, self.weights.dtype)
        return replace(self, weights=factor[..., None] * self.weights, bias=factor * self.bias)

    def plus(self, offset: float | np.ndarray) -> Self:
        return replace(self, bias=self.bias + np.asarray(offset, self.bias.dtype))

    def around(self, centre: np.ndarray) -> Self:
        """The same directions, scoring zero at ``centre``."""
        return replace(self, bias=-self.weights @ centre)

    @property
    def layer(self) -> dict[str, np.ndarray]:
        return {"weights": self.weights, "bias": self.bias}


def on_block(source: str, rows: np.ndarray, block: slice, width: int) -> Evidence:
    """Evidence that reads one backbone's columns."""
    weights = np.zeros((len(rows), width), dtype=rows.dtype)
    weights[:, block] = rows
    return Evidence(source, weights, np.zeros(len(rows), dtype=rows.dtype))


def total(evidence: Sequence[Evidence], source: str = "all") -> Evidence:
    weights, bias = [one.weights for one in evidence], [one.bias for one in evidence]
    return Evidence(source, np.sum(weights, axis=0), np.sum(bias, axis=0))
