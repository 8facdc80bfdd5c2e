"""Using what WordNet knows about the classes of the supports."""

import numpy as np
from torch import nn

from graphshot.errors import GraphshotError
from graphshot.kg.wordnet import affinity
from graphshot.trainer.papers.episodic.episodes import accuracies
from graphshot.trainer.papers.episodic.gnn import scorer, training_pool
from graphshot.trainer.papers.episodic.pools import Benchmark

RIDGE = 0.3
WEIGHTS = (0, 0.25, 0.5, 1, 2, 4, 8, 16)
INFORMED_NOTE = "also told where the supports' classes lie in WordNet"


def support_shifts(knowledge: dict[str, np.ndarray], distances: np.ndarray) -> np.ndarray:
    """What to add to each class's supports, from its distances to the classes of training."""
    return np.sqrt(affinity(distances[:, knowledge["classes"]])) @ knowledge["coefficients"]


def fit_knowledge(
    network: nn.Module, vectors: np.ndarray, benchmark: Benchmark, distances: np.ndarray
) -> dict[str, np.ndarray]:
    """Kernel ridge regression from a class's place in WordNet to its mean vector.

    Supports move towards that mean as far as helps on the validation classes.
    """
    from sklearn.kernel_ridge import KernelRidge

    if (tuning := benchmark.tuning) is None:
        raise GraphshotError("Weighing WordNet needs validation classes. Lower --ways.")
    pool = training_pool(benchmark)
    kernel = np.sqrt(affinity(distances[np.ix_(pool.classes, pool.classes)]))
    regression = KernelRidge(RIDGE, kernel="precomputed").fit(kernel, pool.means(vectors))
    coefficients = regression.dual_coef_.astype(np.float32)
    return max(
        ({"classes": pool.classes, "coefficients": weight * coefficients} for weight in WEIGHTS),
        key=lambda knowledge: accuracies(
            scorer(network, vectors, support_shifts(knowledge, distances)), tuning
        ).mean(),
    )
