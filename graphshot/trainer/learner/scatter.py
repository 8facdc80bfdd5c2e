"""How examples vary within their classes, and how the classes vary among themselves."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy.linalg

from graphshot.trainer.learner.scorer import LinearScorer

PRIOR_VARIANCE, PRIOR_SHARE_BETWEEN, PRIOR_COUNT = 0.5, 0.3, 12
"""Before any is measured: a row's variance, the part due to its class, and their worth in rows."""
TINY = 1e-6


def dots(left: np.ndarray, right: np.ndarray | None = None) -> np.ndarray:
    """The product of each row with itself, or with the same row of ``right``."""
    return np.einsum("ij,ij->i", left, left if right is None else right)


@dataclass(frozen=True)
class Scatter:
    """The class means about their centre, and the examples about their means."""

    counts: np.ndarray
    offsets: np.ndarray
    rows: int
    """How many residuals R there are."""
    spread: np.ndarray
    """R itself if it has fewer rows than columns, and otherwise the scatter matrix RᵀR."""

    @classmethod
    def of(cls, counts: np.ndarray, offsets: np.ndarray, residuals: np.ndarray) -> Self:
        few = len(residuals) < residuals.shape[1]
        return cls(counts, offsets, len(residuals), residuals if few else residuals.T @ residuals)

    @property
    def few(self) -> bool:
        return self.rows < self.offsets.shape[1]

    def columns(self, block: slice) -> Self:
        if self.few:
            return self.of(self.counts, self.offsets[:, block], self.spread[:, block])
        return replace(self, offsets=self.offsets[:, block], spread=self.spread[block, block])

    def scaled(self, scale: float | np.ndarray) -> Self:
        """By one factor, or by one for each column."""
        scale = np.asarray(scale, self.offsets.dtype)
        factors = scale if self.few else np.multiply.outer(scale, scale)
        return replace(self, offsets=scale * self.offsets, spread=factors * self.spread)

    @property
    def freedom(self) -> float:
        """The degrees of freedom in the residuals."""
        counts = self.counts[self.counts > 1]
        return self.rows * (1 - len(counts) / max(1, counts.sum()))

    @cached_property
    def variances(self) -> tuple[float, float]:
        """Within classes, and between them."""
        squares = dots(self.spread) if self.few else self.spread.diagonal()
        return self._variances(dots(self.offsets), float(squares.sum()))

    def whitened(self, ridge: float) -> tuple[np.ndarray, float]:
        """``offsets @ inverse(S + ridge)`` for the scatter S, and the trace of S in that metric."""
        offsets, spread = self.offsets, self.spread
        if not self.rows:
            return offsets / ridge, 0.0
        gram = spread @ spread.T if self.few else spread.copy()
        gram[np.diag_indices_from(gram)] += ridge
        lower = scipy.linalg.cholesky(gram.T, lower=True, overwrite_a=True)
        invert = scipy.linalg.get_lapack_funcs("trtri", [lower])
        root, _ = invert(lower, lower=True, overwrite_c=True)
        trace = len(gram) - ridge * float(dots(root.T).sum())
        if self.few:
            return (offsets - offsets @ spread.T @ root.T @ root @ spread) / ridge, trace
        return offsets @ root.T @ root, trace

    def discriminants(self, ridge: float) -> tuple[LinearScorer, LinearScorer]:
        """Scores by angle and by distance. In both, a row's own class leads by about one.

        Angles suit a few examples. Only distances can find a class that lies between others.
        """
        directions, trace = self.whitened(ridge + self._sampling_ridge())
        lengths = dots(directions, self.offsets)
        # Generalised cross-validation: a new row lies further out than those that were fitted.
        scatter = trace / max(1 - trace / max(self.freedom, TINY), TINY)
        within, between = self._variances(lengths, scatter)
        lengths, seen = np.maximum(lengths, TINY * between), self.counts > 0
        errors, classes = within * seen / np.maximum(self.counts, 1), max(2, int(seen.sum()))
        # The centre is made of the means, so it shares in each one's error.
        shift = seen * (errors - errors[seen].mean()) / classes
        signal = between / (between + errors - shift * classes / (classes - 1))
        products = LinearScorer(directions, shift.astype(directions.dtype))
        distances = products.plus(-signal * lengths / 2).times(1 / between)
        return products.times((lengths * signal * between) ** -0.5), distances

    def _sampling_ridge(self) -> float:
        """Shrinks away as much of the scatter's shape as luck explains (Chen et al.'s OAS).

        With few rows, the fixed ridge is far larger than this.
        """
        if self.few:
            return 0
        width, trace = len(self.spread), float(self.spread.trace()) + TINY
        shape = float(dots(self.spread).sum()) / trace**2
        share = min(0.99, (shape + 1) / ((self.freedom + 1) * max(shape - 1 / width, 1e-12)))
        return share / (1 - share) * trace / width

    def _variances(self, lengths: np.ndarray, scatter: float) -> tuple[float, float]:
        """From the offsets' squared ``lengths`` and the residuals' sum of squares."""
        seen, share = self.counts[self.counts > 0], PRIOR_SHARE_BETWEEN
        rarity, observed = float(np.mean(1 / seen)), float(lengths.sum()) / max(1, len(seen) - 1)
        if len(seen) == 1 or observed < TINY:
            within = (scatter + (1 - share) * PRIOR_VARIANCE) / (self.freedom + 1)
            return within, within * share / (1 - share)
        guess = (1 - share) * observed / (share + (1 - share) * rarity)
        within = (scatter + PRIOR_COUNT * guess) / (self.freedom + PRIOR_COUNT)
        return within, max(observed - within * rarity, observed / 20)
