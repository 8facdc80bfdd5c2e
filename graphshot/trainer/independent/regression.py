"""Classes with examples for and against: a Gaussian process whose prior mean is the class name."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.linalg

from graphshot.pipeline.collection import unit_length
from graphshot.pipeline.labels.labels import UNKNOWN
from graphshot.trainer.independent.space import Space
from graphshot.trainer.learner.scatter import TINY
from graphshot.trainer.learner.scorer import LinearScorer, total

SPREADING, KERNEL_SCALE, NOISE, RIDGE = 0.3, 4, 0.2, 1.0
NAME_WEIGHT, NAME_VARIANCE = 0.15, 0.02
"""The prior on what one deviation of a name's score adds to the chance of its class."""
LANDMARKS = 500


@dataclass(frozen=True)
class Regression:
    space: Space
    features: np.ndarray
    """Their products are the kernel: a constant, a cosine and a Gaussian (Nyström's form)."""
    names: LinearScorer
    """With a deviation of one over the files, or zero for a class without a usable name."""
    by_name: np.ndarray

    @classmethod
    def over(cls, space: Space, names: LinearScorer) -> Self:
        points = unit_length(space.smooth(space.points, SPREADING))
        picks = np.random.default_rng(0).permutation(len(points))[:LANDMARKS]
        kernel = np.exp(KERNEL_SCALE * (points @ points[picks].T - 1))
        root = scipy.linalg.cholesky(kernel[picks] + 1e-3 * np.eye(len(picks)), lower=True)
        near = scipy.linalg.solve_triangular(root.astype(np.float32), kernel.T, lower=True).T
        # Part of a name's score is how well a file fits any name at all.
        shared = np.outer(names.weights.any(axis=1), names.weights.mean(axis=0))
        names = LinearScorer(names.weights - shared / 2, names.bias).around(space.centre)
        by_name = space.smooth(space.scores(names), SPREADING)
        scale = 1 / (by_name.std(axis=0) + TINY)
        features = np.hstack([np.ones_like(points[:, :1]), points, near])
        return cls(space, features, names.times(scale), by_name * scale)

    def fit(self, answers: np.ndarray, hidden: np.ndarray | None = None) -> LinearScorer:
        """Scores near one where a class is present, and near zero where it is absent.

        The process fills in the unknown ``answers``, and the scorer learns from the whole table.
        """
        answers = answers if hidden is None else np.where(hidden[:, None], UNKNOWN, answers)
        known, filled = answers != UNKNOWN, np.empty(answers.shape, np.float32)
        trust = np.empty(answers.shape[1])
        for rows, columns in alike_columns(answers):
            filled[:, columns], trust[columns] = self._posterior(answers, rows, columns)
        filled = np.where(known, answers, self.space.smooth(filled, SPREADING))
        # Unknown answers carry the names to the scorer, and noise. Where they are few, add the
        # names directly and fit more closely.
        share = known[... if hidden is None else ~hidden].mean(axis=0)
        direct, ridge = self.names.times(trust * share), RIDGE * (1 - 0.9 * share.mean())
        return total([direct, self.space.distil(filled - self.space.scores(direct), ridge, hidden)])

    def _posterior(
        self, answers: np.ndarray, rows: np.ndarray, columns: list[int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Every row's mean, and each name's weight, for classes that are known on the same rows."""
        by_name, features = self.by_name[:, columns], self.features[rows]
        targets = np.hstack([answers[rows][:, columns], by_name[rows]])
        weights = ridge_weights(features, targets, NOISE)
        truth, names = np.hsplit((targets - features @ weights) / NOISE, 2)
        trust = NAME_WEIGHT / NAME_VARIANCE + (by_name[rows] * truth).sum(axis=0)
        trust /= 1 / NAME_VARIANCE + (by_name[rows] * names).sum(axis=0)
        for_truth, for_names = np.hsplit(weights, 2)
        return self.features @ (for_truth - trust * for_names) + trust * by_name, trust


def alike_columns(answers: np.ndarray) -> list[tuple[np.ndarray, list[int]]]:
    """Sets of classes that are known on the same rows, each after the mask of those rows."""
    known, alike = answers.T != UNKNOWN, dict[bytes, list[int]]()
    for column, rows in enumerate(known):
        alike.setdefault(rows.tobytes(), []).append(column)
    return [(known[columns[0]], columns) for columns in alike.values()]


def ridge_weights(vectors: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    """Of shape (width, targets)."""
    from sklearn.linear_model import ridge_regression

    if not len(vectors):
        return np.zeros((vectors.shape[1], targets.shape[1]), np.float32)
    weights = ridge_regression(vectors.astype(np.float64), targets, penalty, solver="cholesky")
    return weights.reshape(targets.shape[1], -1).T.astype(np.float32)
