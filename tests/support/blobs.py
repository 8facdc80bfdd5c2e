"""Feature vectors in clusters, so that the right answers are known."""

import numpy as np

from graphshot.pipeline.collection import Collection
from graphshot.pipeline.settings import UNKNOWN_BACKBONE, Settings

WIDTH = 48
CENTRES = np.random.default_rng(0).normal(size=(40, WIDTH))


def blob_vectors(labels, seed=0, noise=1.0):
    spread = noise * np.random.default_rng(seed + 1).normal(size=(len(labels), WIDTH))
    return (1 + CENTRES[labels] + spread).astype(np.float32)


def collection_of(vectors, labels, seed=0):
    """The classes are named "00", "01" and so on."""
    ids = np.array([f"{seed}-{row}" for row in range(len(labels))], dtype=str)
    names = np.array([f"{label:02}" for label in labels], dtype=str)
    about = "blobs", "folder", "", (Settings(UNKNOWN_BACKBONE),), vectors.shape[1:]
    return Collection(*about, ids + ".jpg", names, ids, np.full(len(ids), ""), ids, vectors)


def blobs(counts, seed=0, noise=1.0):
    labels = np.repeat(np.arange(len(counts)), counts)
    return collection_of(blob_vectors(labels, seed, noise), labels, seed)


def right(model, rows):
    """Which of the rows get their own label."""
    best = model.answer(rows.vectors, rows.hashes)[0].argmax(axis=1)
    return np.array(model.classes)[best] == rows.labels


def recall(model, rows):
    labels = np.unique(rows.labels, return_inverse=True)[1]
    return np.bincount(labels, right(model, rows)) / np.bincount(labels)
