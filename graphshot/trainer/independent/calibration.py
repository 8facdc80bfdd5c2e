"""From scores to probabilities, and from probabilities to a threshold."""

import numpy as np

from graphshot.trainer.independent.model import sigmoid

USUAL_SLOPE = 9.0
SHARED_DEVIATIONS, OWN_DEVIATIONS = (0.5, 0.7), (0.3, 0.7)
"""Of the priors on a slope's log and on a bias: for all classes together, and for each."""


def platt_scaling(scores: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each class's slope and bias, for ``scores`` (rows, classes) that part at about a half.

    ``targets`` lie from 0 to 1, or are negative where unknown. A class with few borrows from all.
    """
    from scipy.optimize import minimize

    known, scores = targets >= 0, scores.astype(np.float64) - 0.5
    deviations = np.array([SHARED_DEVIATIONS, *[OWN_DEVIATIONS] * scores.shape[1]])

    def unpack(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = parameters.reshape(-1, 2) * deviations
        logs, biases = (values[0] + values[1:]).T
        return USUAL_SLOPE * np.exp(logs), biases

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, biases = unpack(parameters)
        logits = slopes * scores + biases
        excess = (sigmoid(logits) - targets) * known
        own = np.column_stack([slopes * (excess * scores).sum(axis=0), excess.sum(axis=0)])
        gradient = (np.vstack([own.sum(axis=0), own]) * deviations).ravel() + parameters
        misfit = (np.logaddexp(0, logits) - targets * logits)[known].sum()
        return misfit + parameters @ parameters / 2, gradient

    start = np.zeros(deviations.size)
    slopes, biases = unpack(minimize(loss, start, jac=True, bounds=[(-20, 20)] * len(start)).x)
    return slopes, biases - slopes / 2


def expected_precision_recall(ranked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For a cut after each row, if these falling probabilities are right."""
    found = ranked.cumsum(axis=0, dtype=np.float64)
    return (found.T / np.arange(1, len(found) + 1)).T, found / found[-1]


def best_thresholds(probabilities: np.ndarray) -> np.ndarray:
    """Half of the best F1 that can be expected, which attains it (Lipton et al., 2014)."""
    precision, recall = expected_precision_recall(-np.sort(-probabilities, axis=0))
    halves = (precision * recall / (precision + recall)).max(axis=0)
    return np.maximum(halves, 0.2).round(2)  # A class that is hardly ever there stays absent.
