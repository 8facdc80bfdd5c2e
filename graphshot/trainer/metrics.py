"""Accuracy, its interval and calibration, from answers for items that were held out."""

import numpy as np

CALIBRATION_BINS = 10


def class_weights(labels: np.ndarray) -> np.ndarray:
    """A weight for each item. They sum to one, and every class has the same share."""
    _, inverse, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return 1 / (counts[inverse] * len(counts))


def accuracy_interval(
    correct: np.ndarray, labels: np.ndarray, groups: np.ndarray
) -> tuple[float, float]:
    """Mean class accuracy, and the longer arm of its 95% Wilson interval, both in [0, 1].

    The items of a group are not independent, so the sample counts as the smaller of two sizes:
    Kish's for the groups' weights, and the one that the spread between the groups implies.
    """
    weights = class_weights(labels)
    mean = float(weights @ correct)
    group = np.unique(groups, return_inverse=True)[1]
    variance = np.square(np.bincount(group, weights * (correct - mean))).sum()
    size = 1 / np.square(np.bincount(group, weights)).sum()
    if variance > 1e-12:
        size = min(size, mean * (1 - mean) / variance)
    pull = 1.96**2 / size
    centre = (mean + pull / 2) / (1 + pull)
    arm = np.sqrt(max(0, pull * mean * (1 - mean)) + pull**2 / 4) / (1 + pull)
    return mean, float(arm + abs(centre - mean))


def reliability(confidence: np.ndarray, correct: np.ndarray) -> np.ndarray:
    """A row for each band of scores that occurs: items, mean score, share that is right."""
    band = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    counts, scores, right = (np.bincount(band, w) for w in (None, confidence, correct))
    used = counts > 0
    return np.column_stack([counts[used], scores[used] / counts[used], right[used] / counts[used]])


def calibration_error(confidence: np.ndarray, correct: np.ndarray) -> float:
    """The expected gap between a best label's score and how often it is right, in [0, 1]."""
    counts, scores, right = reliability(confidence, correct).T
    return float(np.average(np.abs(scores - right), weights=counts))
