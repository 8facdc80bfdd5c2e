"""Mean average precision, and each class's precision and recall, on rows that were held out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphshot.pipeline.collection import Collection, embed
from graphshot.pipeline.labels.labels import NO, UNKNOWN, YES
from graphshot.trainer.baselines import RIDGE
from graphshot.trainer.independent.learning import MOST_HELD_OUT, Fit, ranks_among
from graphshot.trainer.independent.regression import alike_columns, ridge_weights
from graphshot.trainer.metrics import wilson
from graphshot.trainer.results import ClassScore, Score

RESAMPLES = 100


@dataclass(frozen=True)
class HeldOut:
    """All but ``rows`` and ``groups`` are of shape (rows, classes)."""

    rows: np.ndarray
    groups: np.ndarray
    answers: np.ndarray
    probabilities: np.ndarray
    present: np.ndarray
    ranks: np.ndarray
    ridge_ranks: np.ndarray

    @classmethod
    def of(cls, fit: Fit, collection: Collection, answers: np.ndarray) -> Self | None:
        """None unless some class was tested on files both with and without it."""
        if not fit.trials:
            return None
        answers, groups = answers.copy(), collection.groups
        # A class that has one source cannot both learn from it and be tested on it.
        single = [n for n, own in enumerate(answers.T) if len(set(groups[own == YES])) < 2]
        answers[:, [*fit.searched, *single]] = UNKNOWN
        rows = np.concatenate([trial.rows for trial in fit.trials])
        if not _testable(answers[rows]).any():
            return None
        matrix, by_ridge = embed(collection.vectors, collection.widths), []
        for trial in fit.trials:
            kept = ~np.isin(groups, groups[trial.rows])
            scores = matrix @ ridge(matrix[kept], answers[kept])
            sample = scores[:: 1 + len(scores) // MOST_HELD_OUT]
            by_ridge.append(ranks_among(scores[trial.rows], sample))
        probabilities = np.vstack([trial.probabilities for trial in fit.trials])
        present = np.vstack([trial.probabilities >= trial.thresholds for trial in fit.trials])
        ranks = np.vstack([trial.ranks for trial in fit.trials]), np.vstack(by_ridge)
        return cls(rows, groups[rows], answers[rows], probabilities, present, *ranks)

    @property
    def tested(self) -> np.ndarray:
        return _testable(self.answers)

    @property
    def chance(self) -> float:
        """The mean average precision of scores that say nothing, in percent."""
        random = np.random.default_rng(0)
        draws = (random.random(self.answers.shape) for _ in range(10))
        return 100 * float(np.mean([mean_average_precision(one, self.answers) for one in draws]))

    def score(self, method: str, scores: np.ndarray) -> Score:
        """Wilson's interval, for the sample size that a bootstrap over the groups implies."""
        _, group = np.unique(self.groups, return_inverse=True)
        weights = np.random.default_rng(0).exponential(size=(RESAMPLES, group.max() + 1))
        mean = float(mean_average_precision(scores, self.answers)[0])
        variance = mean_average_precision(scores, self.answers, weights[:, group]).var()
        size = min(mean * (1 - mean) / max(variance, 1e-12) or np.inf, group.max() + 1)
        low, high = wilson(mean, float(size))
        return Score.between(method, 100 * mean, 100 * low, 100 * high)

    def class_scores(self, classes: tuple[str, ...]) -> list[ClassScore]:
        """At each class's threshold, the weakest class first."""
        yes, given = self.answers == YES, self.present & (self.answers != UNKNOWN)
        right, files, given = (one.sum(axis=0).tolist() for one in (yes & given, yes, given))
        used = [n for n in range(len(classes)) if files[n] + given[n]]
        return [
            ClassScore(
                classes[n],
                files[n],
                *(100 * right[n] / one[n] if one[n] else None for one in (given, files)),
            )
            for n in sorted(used, key=lambda n: (not files[n], right[n] / (files[n] + given[n])))
        ]


def ridge(matrix: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """The baseline's weights (width, classes), each class from the rows where it is known."""
    weights = np.empty((matrix.shape[1], answers.shape[1]), np.float32)
    for rows, columns in alike_columns(answers):
        weights[:, columns] = ridge_weights(matrix[rows], answers[rows][:, columns], RIDGE)
    return weights


def mean_average_precision(
    scores: np.ndarray, answers: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Over the classes that have both answers, for each row of ``weights`` (weightings, rows)."""
    weights = np.ones((1, len(scores))) if weights is None else weights
    averages = []
    for column in np.flatnonzero(_testable(answers)):
        rows = np.flatnonzero(answers[:, column] != UNKNOWN)
        rows = rows[
            np.lexsort((answers[rows, column], -scores[rows, column]))
        ]  # Ties count against.
        hits = weights[:, rows] * answers[rows, column]
        precision = hits.cumsum(axis=1) / weights[:, rows].cumsum(axis=1)
        averages.append((precision * hits).sum(axis=1) / hits.sum(axis=1))
    return np.mean(averages, axis=0)


def _testable(answers: np.ndarray) -> np.ndarray:
    return (answers == YES).any(axis=0) & (answers == NO).any(axis=0)
