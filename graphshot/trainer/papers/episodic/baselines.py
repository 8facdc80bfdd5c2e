"""Class means and ridge regression on episodes. Scorers take vectors of one length.

Unlike ``trainer.baselines``, these solve thousands of small problems in one call.
"""

import numpy as np

from graphshot.trainer.baselines import RIDGE
from graphshot.trainer.papers.episodic.episodes import Scorer, Tasks


def class_means(vectors: np.ndarray) -> Scorer:
    """The cosine between a query and the mean of each class's supports."""

    def score(tasks: Tasks) -> np.ndarray:
        sums = vectors.take(tasks.supports, axis=0).sum(axis=2)
        lengths = np.sqrt(np.vecdot(sums, sums)).clip(min=1e-12)
        # A matrix-vector product for each class: BLAS spends longer packing so thin a matrix.
        products = vectors.take(tasks.queries, axis=0)[:, None] @ sums[..., None]
        return (products[..., 0] / lengths[..., None]).mT

    return score


def ridge(vectors: np.ndarray) -> Scorer:
    """Regression from the supports to their one-hot labels."""

    def score(tasks: Tasks) -> np.ndarray:
        episodes, ways, shots = tasks.supports.shape
        supports = vectors[tasks.supports.reshape(episodes, -1)]
        kernel = supports @ supports.mT + RIDGE * np.eye(ways * shots, dtype=np.float32)
        targets = np.eye(ways, dtype=np.float32).repeat(shots, axis=0)
        return vectors[tasks.queries] @ (supports.mT @ np.linalg.solve(kernel, targets))

    return score


BASELINES = {"class-mean": class_means, "ridge": ridge}
