"""A metric from the training classes, which discounts the ways in which one class's clips vary."""

import numpy as np
import torch

from graphshot.pipeline.collection import unit_length
from graphshot.trainer.baselines import class_means
from graphshot.trainer.splits import draw_shots

SHRINKAGE = 2.0
"""Times the mean variance, added to every direction's."""
TRIAL_SHOTS, TRIAL_DRAWS = 3, 5
MAX_CLASSES, MAX_ROWS = 100, 4096
MIN_CLASSES = 20
"""With fewer, the trial cannot tell."""


def fit_whitening(
    vectors: np.ndarray,
    centre: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    rows: np.ndarray,
) -> np.ndarray | None:
    """A matrix to multiply offsets by, if one from half of the rows' classes helps the rest.

    With few classes, or with some backbones, it removes more signal than noise.
    """
    random = np.random.default_rng(0)
    classes = random.permutation(labels[rows].max() + 1)[labels[rows]]
    kept = random.permutation(np.flatnonzero(classes < MAX_CLASSES))[:MAX_ROWS]
    offsets, groups = vectors[rows[kept]] - centre, groups[rows[kept]]
    labels = np.unique(classes[kept], return_inverse=True)[1]
    if labels.max() + 1 < MIN_CLASSES:
        return None
    held = labels % 2 == 1
    trial = offsets[held] @ _inverse_root(offsets[~held], labels[~held])
    plain, whitened = (
        _few_shot_hits(own, labels[held], groups[held]) for own in (offsets[held], trial)
    )
    return _inverse_root(offsets, labels) if whitened > plain else None


def _inverse_root(offsets: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Of the shrunk covariance within classes, scaled to keep the offsets' typical length."""
    residuals = torch.from_numpy(offsets - class_means(offsets, labels, labels.max() + 1)[labels])
    scatter, identity = residuals.T @ residuals, torch.eye(offsets.shape[1])
    lower = torch.linalg.cholesky(scatter / (scatter.diag().mean() + 1e-6) + SHRINKAGE * identity)
    matrix = torch.linalg.solve_triangular(lower, identity, upper=False).T.numpy()
    sample = offsets[:256]
    return matrix * (np.linalg.norm(sample) + 1e-6) / (np.linalg.norm(sample @ matrix) + 1e-6)


def _few_shot_hits(offsets: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> int:
    hits = 0
    for seed in range(TRIAL_DRAWS):
        supports, queries = draw_shots(labels, groups, TRIAL_SHOTS, seed)
        means = unit_length(class_means(offsets[supports], labels[supports], labels.max() + 1))
        hits += np.sum((offsets[queries] @ means.T).argmax(axis=1) == labels[queries])
    return hits
