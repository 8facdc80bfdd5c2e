"""Feature vectors in clusters, so that the right answers are known."""

import numpy as np

from graphshot.pipeline.collection import embed
from graphshot.pipeline.settings import UNKNOWN_BACKBONE, Settings
from graphshot.trainer.auto.evidence import Evidence
from graphshot.trainer.auto.examples import Examples
from graphshot.trainer.auto.task import Task

WIDTH = 48
CENTRES = np.random.default_rng(0).normal(size=(12, WIDTH))


def blob_vectors(labels, seed=0, noise=1.0):
    spread = noise * np.random.default_rng(seed + 1).normal(size=(len(labels), WIDTH))
    return (1 + CENTRES[labels] + spread).astype(np.float32)


def blobs(counts, seed=0, noise=1.0):
    labels = np.repeat(np.arange(len(counts)), counts)
    vectors = embed(blob_vectors(labels, seed, noise), (WIDTH,))
    return Examples.of(vectors, labels, np.arange(len(labels)), len(counts))


def blob_task(count, names=None):
    """``names`` says which cluster each class's name points at."""
    evidence = ()
    if names is not None:
        rows = (2 * (CENTRES - CENTRES.mean(axis=1, keepdims=True))[names]).astype(np.float32)
        evidence = (Evidence("names", rows, np.full(count, -3, np.float32)),)
    return Task(tuple(map(str, range(count))), (Settings(UNKNOWN_BACKBONE),), (WIDTH,), evidence)


def recall(classifier, test):
    right = classifier.probabilities(test.vectors).argmax(axis=1) == test.labels
    return np.bincount(test.labels, right) / np.bincount(test.labels)
