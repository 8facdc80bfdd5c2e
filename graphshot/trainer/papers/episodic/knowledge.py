"""Using what WordNet knows about the classes of an episode's supports."""

import numpy as np
from torch import nn

from graphshot.errors import GraphshotError
from graphshot.kg.wordnet import affinity
from graphshot.trainer.papers.episodic.episodes import Scorer, accuracies
from graphshot.trainer.papers.episodic.gnn import scorer, training_pool
from graphshot.trainer.papers.episodic.pools import Benchmark
from graphshot.trainer.papers.episodic.space import mean_by_class

RIDGE = 0.3
WEIGHTS = (0, 0.25, 0.5, 1, 2, 4, 8, 16)


def expected_means(means: np.ndarray, known: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Kernel ridge regression from a class's place in WordNet to its mean vector.

    ``means`` belong to the classes numbered ``known``. The result has a row for every class.
    """
    kernel = np.sqrt(affinity(distances))[:, known]
    weights = np.linalg.solve(kernel[known] + RIDGE * np.eye(len(known)), means)
    return (kernel @ weights).astype(np.float32)


def informed_scorer(
    network: nn.Module, vectors: np.ndarray, benchmark: Benchmark, distances: np.ndarray
) -> Scorer:
    """Move supports towards their class's expected mean, as far as helps on validation."""
    if (tuning := benchmark.tuning) is None:
        raise GraphshotError("Weighing WordNet needs validation classes. Lower --ways.")
    pool = training_pool(benchmark)
    expected = expected_means(mean_by_class(vectors, pool), pool.classes, distances)
    scorers = [scorer(network, vectors, weight * expected) for weight in WEIGHTS]
    return max(scorers, key=lambda one: accuracies(one, tuning).mean())
