"""Mean class accuracy, with its interval."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import harmonic_mean

import numpy as np

from graphshot.trainer.metrics import class_weights, score_items, score_runs
from graphshot.trainer.results import Score

SUBSETS = 10
SUBSET_SHARE = 20 / 23


@dataclass(frozen=True)
class Tally:
    """For each query of one run: whether it was answered rightly, its class and its group."""

    correct: np.ndarray
    labels: np.ndarray
    groups: np.ndarray

    @cached_property
    def parts(self) -> list["Tally"]:
        """The training classes' queries, whose labels are negative, if any; then the others."""
        sides = (self.labels < 0, self.labels >= 0)
        return [Tally(self.correct[s], self.labels[s], self.groups[s]) for s in sides if s.any()]

    @property
    def accuracy(self) -> float:
        """The mean over classes, or the harmonic mean of both parts'."""
        return harmonic_mean([float(class_weights(p.labels) @ p.correct) for p in self.parts])

    def score(self, method: str) -> Score:
        scores = [
            score_items(method, part.correct, part.labels, part.groups) for part in self.parts
        ]
        mean, low, high = map(
            harmonic_mean, zip(*((s.mean, s.low, s.high) for s in scores), strict=True)
        )
        return Score.between(method, mean, low, high)

    def by_class(self, classes: int) -> np.ndarray:
        """For the test classes, in percent. NaN for a class without queries."""
        test = self.parts[-1]
        right, total = (np.bincount(test.labels, w, classes) for w in (test.correct, None))
        return 100 * right / np.where(total, total, np.nan)


def paired_lead(ours: Sequence[Tally], theirs: Sequence[Tally], by_seed: bool) -> Score:
    """The difference on the same runs, with its interval over the seeds or over the classes."""
    gaps = np.array([a.accuracy - b.accuracy for a, b in zip(ours, theirs, strict=True)])
    if not by_seed:
        count = ours[0].labels.max() + 1
        first, second = (np.mean([t.by_class(count) for t in own], 0) for own in (ours, theirs))
        gaps = (first - second)[~np.isnan(first)] / 100
    lead = score_runs("", gaps)  # Its interval may stop at zero, as an accuracy's does.
    return Score.between("", lead.mean, lead.mean - lead.ci95, lead.mean + lead.ci95)


def subset_tally(logits: np.ndarray, labels: np.ndarray, groups: np.ndarray, seed: int) -> Tally:
    """Over ten random subsets of 20 in 23 test classes (the paper's tables 5, 6 and 7b)."""
    random, classes, parts = np.random.default_rng(seed), logits.shape[1], []
    for subset in range(SUBSETS):
        kept = random.choice(classes, round(SUBSET_SHARE * classes), replace=False)
        rows = np.flatnonzero(np.isin(labels, kept))
        correct = kept[logits[rows][:, kept].argmax(axis=1)] == labels[rows]
        parts.append((correct, labels[rows] + subset * classes, groups[rows]))
    return Tally(*map(np.concatenate, zip(*parts, strict=True)))
