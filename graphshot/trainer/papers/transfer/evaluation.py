"""Mean class accuracy, with its interval."""

from dataclasses import dataclass

import numpy as np

from graphshot.trainer.metrics import class_weights, score_items
from graphshot.trainer.results import Score

SUBSETS = 10
SUBSET_SHARE = 20 / 23


@dataclass(frozen=True)
class Tally:
    """For each query of one run: whether it was answered rightly, its class and its group."""

    correct: np.ndarray
    labels: np.ndarray
    groups: np.ndarray

    @property
    def accuracy(self) -> float:
        return float(class_weights(self.labels) @ self.correct)

    def score(self, method: str) -> Score:
        return score_items(method, self.correct, self.labels, self.groups)

    def by_class(self, classes: int) -> np.ndarray:
        """In percent, and NaN for a class without queries."""
        right, total = (np.bincount(self.labels, w, classes) for w in (self.correct, None))
        return 100 * right / np.where(total, total, np.nan)


def subset_tally(logits: np.ndarray, labels: np.ndarray, groups: np.ndarray, seed: int) -> Tally:
    """Over ten random subsets of 20 in 23 test classes (the paper's tables 5, 6 and 7b)."""
    random, classes, parts = np.random.default_rng(seed), logits.shape[1], []
    for subset in range(SUBSETS):
        kept = random.choice(classes, round(SUBSET_SHARE * classes), replace=False)
        rows = np.flatnonzero(np.isin(labels, kept))
        correct = kept[logits[rows][:, kept].argmax(axis=1)] == labels[rows]
        parts.append((correct, labels[rows] + subset * classes, groups[rows]))
    return Tally(*map(np.concatenate, zip(*parts, strict=True)))
