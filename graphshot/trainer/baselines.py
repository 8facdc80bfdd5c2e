"""The simple methods that every result is compared with. Each gives one row for each class."""

from functools import reduce

import numpy as np

from graphshot.pipeline.collection import chunks, unit_length

RIDGE = 0.1
NEAREST_CLASSES = 5


def class_means(vectors: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """The mean vector of each class, or zeros. A label of -1 leaves its item out."""
    from scipy.sparse import csr_array

    items = np.flatnonzero(labels >= 0)
    share = 1 / np.bincount(labels[items])[labels[items]].astype(vectors.dtype)
    return csr_array((share, (labels[items], items)), shape=(classes, len(vectors))) @ vectors


def ridge(
    vectors: np.ndarray, labels: np.ndarray, classes: int, penalty: float = RIDGE
) -> np.ndarray:
    """Ridge regression to one-hot labels, solved on the smaller side. -1 leaves a row out."""
    rows = np.flatnonzero(labels >= 0)
    if len(rows) < vectors.shape[1]:
        vectors, targets = vectors[rows], np.eye(classes, dtype=vectors.dtype)[labels[rows]]
        return _solve(vectors @ vectors.T, targets, penalty).T @ vectors
    parts = (vectors[rows[part]] for part in chunks(len(rows), 50))
    counts = np.bincount(labels[rows], minlength=classes).astype(vectors.dtype)
    sums = class_means(vectors, labels, classes).T * counts
    return _solve(reduce(np.add, (part.T @ part for part in parts)), sums, penalty).T


def kernel_ridge(known: np.ndarray, targets: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    """Regress from unit-length class vectors to classifiers, with the kernel exp(cos − 1)."""
    kernel = np.exp(known @ np.vstack([known, unknown]).T - 1)
    return unit_length(_solve(kernel[:, : len(known)], kernel[:, len(known) :]).T @ targets)


def borrowed_means(known: np.ndarray, targets: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    """For a class with no example: the mean of its nearest known classes, weighted by cosine."""
    cosines = unknown @ known.T
    threshold = np.sort(cosines)[:, -min(NEAREST_CLASSES, len(known)), None]
    return unit_length((np.maximum(cosines, 0) * (cosines >= threshold)) @ targets)


def _solve(gram: np.ndarray, values: np.ndarray, penalty: float = RIDGE) -> np.ndarray:
    return np.linalg.solve(gram + penalty * np.eye(len(gram), dtype=gram.dtype), values)
