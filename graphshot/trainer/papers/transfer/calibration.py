"""One classifier from the training classes' and the test classes' (calibrated stacking)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphshot.trainer.learner.calibration import stack
from graphshot.trainer.papers.transfer.methods import LinearHead
from graphshot.trainer.splits import balanced_sample

LOGIT_DEVIATION, MAX_ROWS = 3.0, 1500
Heads = tuple[LinearHead, LinearHead]


@dataclass(frozen=True)
class Calibration:
    """A scale and an offset for each head. Without them, the training classes win too often."""

    scales: np.ndarray
    offsets: np.ndarray

    @classmethod
    def guess(cls, heads: Heads, vectors: np.ndarray) -> Self:
        """Gives both heads' logits the same mean and spread."""
        logits = [head.logits(vectors) for head in heads]
        scales = LOGIT_DEVIATION / np.array([own.std(axis=1).mean() + 1e-6 for own in logits])
        return cls(scales, -scales * [own.mean() for own in logits])

    @classmethod
    def fit(cls, heads: Heads, vectors: np.ndarray, labels: np.ndarray) -> Self:
        """The likeliest for held-out rows, whose ``labels`` are negative for the first head."""
        rows = balanced_sample(labels, MAX_ROWS)
        vectors, labels = vectors[rows], labels[rows]
        start, first = cls.guess(heads, vectors), len(heads[0].bias)
        logits = start.join(heads).logits(vectors)
        sides = np.repeat(np.eye(2, dtype="f4"), [first, len(heads[1].bias)], axis=1)[:, None]
        sources = np.vstack([sides * logits, sides * np.ones_like(logits)])
        scales, offsets = stack(sources, labels + first, None)[0].reshape(2, 2)
        return cls(scales * start.scales, scales * start.offsets + offsets)

    def join(self, heads: Heads) -> LinearHead:
        parts = [*zip(heads, self.scales.tolist(), self.offsets.tolist(), strict=True)]
        return LinearHead(
            np.vstack([scale * head.weights for head, scale, _ in parts]),
            np.hstack([scale * head.bias + offset for head, scale, offset in parts]),
        )
