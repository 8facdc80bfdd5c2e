"""Class means and ridge regression on episodes. Scorers take vectors of one length."""

import numpy as np
from scipy.special import softmax

from graphshot.pipeline.collection import Collection, embed, unit_length
from graphshot.trainer import baselines as whole
from graphshot.trainer.linear import LinearModel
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
        kernel = supports @ supports.mT + whole.RIDGE * np.eye(ways * shots, dtype=np.float32)
        targets = np.eye(ways, dtype=np.float32).repeat(shots, axis=0)
        return vectors[tasks.queries] @ (supports.mT @ np.linalg.solve(kernel, targets))

    return score


BASELINES = {"class-mean": class_means, "ridge": ridge}


def linear_classifier(method: str, features: Collection) -> LinearModel:
    """One of ``BASELINES`` for all the classes, with all their items as supports."""
    vectors = embed(features.vectors, features.widths)
    labels = np.unique(features.labels, return_inverse=True)[1]

    def fit(rows: np.ndarray | slice) -> np.ndarray:
        given = (vectors[rows], labels[rows], labels.max() + 1)
        return (
            unit_length(whole.class_means(*given))
            if method == "class-mean"
            else whole.ridge(*given)
        )

    # Scores become probabilities at the scale that best predicts half from the other half.
    half = np.unique(features.groups, return_inverse=True)[1] % 2 == 0
    held_out = np.flatnonzero(~half)[:: max(len(half) // 10_000, 1)]
    logits = vectors[held_out] @ fit(half).T
    truth = labels[held_out, None] == np.arange(labels.max() + 1)
    logit_scale = min(
        np.geomspace(1, 64, 19), key=lambda s: ((softmax(s * logits, 1) - truth) ** 2).sum()
    )
    return LinearModel(
        method=method,
        classes=tuple(features.classes),
        settings=features.settings,
        widths=features.widths,
        centre=np.zeros(vectors.shape[1], dtype=np.float32),
        weights=np.float32(logit_scale) * fit(slice(None)),
        bias=np.zeros(logits.shape[1], dtype=np.float32),
    )
