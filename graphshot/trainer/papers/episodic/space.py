"""The space in which a GNN sees features, fitted on the training classes."""

from dataclasses import dataclass, replace

import numpy as np

from graphshot.pipeline.collection import unit_length
from graphshot.trainer.papers.episodic.baselines import class_means
from graphshot.trainer.papers.episodic.episodes import Episodes, Pool, accuracies

SHRINKAGES = (100.0, 10.0, 3.0, 1.0, 0.3, 0.1)
UNTUNED_SHRINKAGE = 3.0
MAX_RESIDUALS = 20_000


@dataclass(frozen=True)
class Space:
    """Subtract ``centre``, multiply by ``matrix``, and scale to ``length``."""

    centre: np.ndarray
    matrix: np.ndarray
    length: np.ndarray

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return (self.length * unit_length((vectors - self.centre) @ self.matrix)).astype(np.float32)


def standard_space(vectors: np.ndarray, training: Pool) -> Space:
    """Zero mean and unit variance, as the paper's network has from Conv4's last batch norm."""
    width = vectors.shape[1]
    centre = training.means(vectors).mean(axis=0)
    return Space(centre, np.eye(width, dtype=np.float32), np.array(np.sqrt(width), np.float32))


def whitened_space(vectors: np.ndarray, training: Pool, validation: Episodes | None) -> Space:
    """Shrink the directions in which items of one class differ. ``validation`` says how far."""
    means = training.means(vectors)
    rows = training.rows[:: -(-len(training.rows) // MAX_RESIDUALS)]
    residuals = vectors[rows] - means[np.searchsorted(training.classes, training.labels[rows])]
    variances, axes = np.linalg.eigh(residuals.T @ residuals)
    variances = variances.clip(min=0) / max(variances.mean(), 1e-12)

    def space(shrinkage: float) -> Space:
        matrix = axes / np.sqrt(variances + shrinkage) @ axes.T
        return Space(means.mean(axis=0), matrix, np.array(1, np.float32))

    if validation is None:
        return space(UNTUNED_SHRINKAGE)
    used, episodes = validation.compacted()
    centred = [space(shrinkage) for shrinkage in SHRINKAGES]
    return max(
        centred + [replace(one, centre=0 * one.centre) for one in centred],
        key=lambda one: accuracies(class_means(one(vectors[used])), episodes).mean(),
    )
