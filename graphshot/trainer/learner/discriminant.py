"""What the examples say: linear discriminants that are fair to classes with few examples.

A mean of n examples lies W/n further from everything than its class does, where W is the variance
within a class. Uncorrected, that hands a rare class's files to the common classes.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy.linalg

from graphshot.trainer.learner.config import Config
from graphshot.trainer.learner.examples import Examples
from graphshot.trainer.learner.scorer import LinearScorer, total

MOST_SCATTER_ROWS = 20_000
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
    residuals: np.ndarray
    ridge: float

    @classmethod
    def of_each_backbone(cls, examples: Examples, ridge: float) -> list[Self]:
        sample = examples.sample(MOST_SCATTER_ROWS)
        sample = sample.select(examples.counts[sample.labels] > 1)
        offsets = (examples.means - examples.centre) * examples.seen[:, None]
        residuals = sample.vectors - examples.means[sample.labels]
        ridge /= len(examples.blocks)
        return [
            cls(examples.counts, offsets[:, b], residuals[:, b], ridge) for b in examples.blocks
        ]

    @property
    def freedom(self) -> float:
        """The degrees of freedom in the residuals."""
        counts = self.counts[self.counts > 1]
        return len(self.residuals) * (1 - len(counts) / max(1, counts.sum()))

    @cached_property
    def variances(self) -> tuple[float, float]:
        """Within classes, and between them."""
        return self._variances(dots(self.offsets), float(dots(self.residuals).sum()))

    def standardised(self, variance: float) -> Self:
        scale = (variance / sum(self.variances)) ** 0.5
        return replace(self, offsets=scale * self.offsets, residuals=scale * self.residuals)

    @cached_property
    def whitened(self) -> tuple[np.ndarray, float]:
        """``offsets @ inverse(S + ridge)`` for the scatter S, and the trace of S in that metric."""
        offsets, residuals, ridge = self.offsets, self.residuals, self.ridge
        if not len(residuals):
            return offsets / ridge, 0.0
        few = len(residuals) < residuals.shape[1]
        gram = residuals @ residuals.T if few else residuals.T @ residuals
        gram[np.diag_indices_from(gram)] += ridge
        lower = scipy.linalg.cholesky(gram, lower=True, overwrite_a=True)
        root, _ = scipy.linalg.get_lapack_funcs("trtri", [lower])(lower, lower=True)
        trace = len(gram) - ridge * float(dots(root).sum())
        if few:
            return (offsets - offsets @ residuals.T @ root.T @ root @ residuals) / ridge, trace
        return offsets @ root.T @ root, trace

    def discriminants(self) -> tuple[LinearScorer, LinearScorer]:
        """Scores by angle and by distance. In both, a row's own class leads by about one.

        Angles suit a few examples. Only distances can find a class that lies between others.
        """
        directions, trace = self.whitened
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


def example_scorers(examples: Examples, config: Config) -> list[LinearScorer]:
    """Both discriminants on all backbones together, and one on each alone. They add up to logits.

    A backbone weighs by the part of its variance that lies between the classes, whatever the range
    of its cosines.
    """
    parts = Scatter.of_each_backbone(examples, config.ridge)
    variances = np.array([part.variances for part in parts])
    shares = variances[:, 1] / variances.sum(axis=1)
    shares /= shares.sum()
    scales = np.sqrt(shares / variances.sum(axis=1))
    scale = np.repeat(scales, [part.offsets.shape[1] for part in parts]).astype(np.float32)
    offsets = np.hstack([part.offsets for part in parts]) * scale
    residuals = np.hstack([part.residuals for part in parts]) * scale
    whole = Scatter(examples.counts, offsets, residuals, config.ridge)
    scorers = list(whole.discriminants())
    for part, block, share in zip(parts, examples.blocks, shares, strict=True) if parts[1:] else ():
        alone, _ = part.standardised(1 / len(parts)).discriminants()
        wide = LinearScorer.on_block(alone.weights, block, len(scale)).plus(alone.bias)
        scorers.append(wide.times(share))
    within, between = whole.variances
    signal = float(np.mean(between / (between + within / examples.counts[examples.seen])))
    factor = config.logit_scale * signal * between / within / min(3, len(scorers))
    return [
        LinearScorer(one.weights * scale, one.bias - one.weights @ (scale * examples.centre)).times(
            factor
        )
        for one in scorers
    ]


def nearness(examples: Examples, config: Config) -> LinearScorer:
    """About one for a row of the class, and about zero for a row of another class."""
    parts, scorers = Scatter.of_each_backbone(examples, config.ridge), []
    for part, block in zip(parts, examples.blocks, strict=True):
        (within, between), means = part.variances, examples.means[:, block]
        # Rows have unit length, which makes their squared distance from a mean linear.
        usual = within * (1 + 1 / np.maximum(examples.counts, 1))
        scorer = LinearScorer.on_block(means, block, len(examples.centre))
        scorers.append(scorer.plus((usual - 1 - dots(means)) / 2).times(1 / between / len(parts)))
    return total(scorers).plus(1)
