"""Mean class accuracy, with its interval."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from graphshot.trainer.results import Score, score_runs

SUBSETS = 10


@dataclass(frozen=True)
class Tally:
    """For each test class of one run: its queries, and how many were answered rightly."""

    right: np.ndarray
    total: np.ndarray

    @classmethod
    def of(cls, logits: np.ndarray, labels: np.ndarray) -> Self:
        classes = logits.shape[1]
        right = np.bincount(labels[logits.argmax(axis=1) == labels], minlength=classes)
        return cls(right, np.bincount(labels, minlength=classes))

    @property
    def accuracy(self) -> float:
        tested = self.total > 0
        return float(np.mean(self.right[tested] / self.total[tested]))

    @property
    def variance(self) -> float:
        """Of ``accuracy``, had other queries of the same classes been drawn."""
        right, total = self.right[self.total > 0], self.total[self.total > 0]
        # Agresti and Coull's four made-up answers, shared out, keep a perfect score uncertain.
        extra = 2 / len(total)
        rate = (right + extra) / (total + 2 * extra)
        return float(np.sum(rate * (1 - rate) / total) / len(total) ** 2)


def score_tallies(method: str, tallies: Sequence[Tally], note: str = "") -> Score:
    """The interval joins the spread over seeds and the sampling of the queries.

    Seeds alone would give no interval to a method that uses no randomness.
    """
    accuracies = [tally.accuracy for tally in tallies]
    seeds = score_runs(method, accuracies).ci95 if len(tallies) > 1 else 0
    queries = 196 * np.sqrt(np.mean([tally.variance for tally in tallies]))
    interval = min(float(np.hypot(seeds, queries)), 100.0)
    return Score(method, 100 * float(np.mean(accuracies)), interval, note)


def subset_tally(logits: np.ndarray, labels: np.ndarray, size: int, seed: int) -> Tally:
    """Averages over ten random subsets of ``size`` test classes (the paper's table 7b)."""
    random, tallies = np.random.default_rng(seed), []
    for _ in range(SUBSETS):
        classes = np.sort(random.choice(logits.shape[1], size, replace=False))
        inside = np.isin(labels, classes)
        tallies.append(Tally.of(logits[inside][:, classes], classes.searchsorted(labels[inside])))
    # The subsets share their queries, so together they count as one subset's worth.
    total = np.mean([tally.total for tally in tallies], axis=0)
    return Tally(np.mean([tally.accuracy for tally in tallies]) * total, total)
