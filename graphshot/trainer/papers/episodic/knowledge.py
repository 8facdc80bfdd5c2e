"""Using what WordNet knows about the classes of the supports."""

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.kg.wordnet import affinity
from graphshot.trainer.papers.episodic.episodes import Scorer, accuracies
from graphshot.trainer.papers.episodic.gnn import Gnn, scorer, training_pool
from graphshot.trainer.papers.episodic.pools import Benchmark

RIDGE = 0.3
WEIGHTS = (0, 0.25, 0.5, 1, 2, 4, 8, 16)
INFORMED_NOTE = "also told where the supports' classes lie in WordNet"


def support_shifts(knowledge: dict[str, np.ndarray], distances: np.ndarray) -> np.ndarray:
    """What to add to the sum of each class's supports, from its distances to the known classes."""
    return np.sqrt(affinity(distances[:, knowledge["classes"]])) @ knowledge["coefficients"]


def fit_knowledge(
    gnn: Gnn, benchmark: Benchmark, distances: np.ndarray
) -> tuple[dict[str, np.ndarray], Scorer]:
    """Kernel ridge regression from a class's place in WordNet to its mean vector.

    Supports move towards that mean as far as helps on the validation classes.
    """
    from sklearn.kernel_ridge import KernelRidge

    if (tuning := benchmark.tuning) is None:
        raise GraphshotError("Weighing WordNet needs validation classes. Lower --ways.")
    pool = training_pool(benchmark)
    kernel = np.sqrt(affinity(distances[np.ix_(pool.classes, pool.classes)]))
    regression = KernelRidge(RIDGE, kernel="precomputed").fit(kernel, pool.means(gnn.inputs))
    knowledge = {"classes": pool.classes, "coefficients": regression.dual_coef_.astype(np.float32)}
    expected = support_shifts(knowledge, distances)
    scorers = {weight: scorer(gnn.network, gnn.inputs, weight * expected) for weight in WEIGHTS}
    best = max(WEIGHTS, key=lambda weight: accuracies(scorers[weight], tuning).mean())
    knowledge["coefficients"] *= best * benchmark.shots
    return knowledge, scorers[best]
