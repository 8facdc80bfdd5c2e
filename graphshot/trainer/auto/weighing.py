"""How far to believe each source, judged on labels that it did not learn from."""

import numpy as np

from graphshot.trainer.linear import softmax

TRUST_LEVELS = np.array([0, 0.25, 0.5, 1])
TRUST_PRIOR = np.array([0.15, 0.05, 0.1, 0.7])
OWN_DOUBT, SHARED_DOUBT = 0.8, 0.4
"""Prior standard deviations of the log of one source's weight, and of all the weights together."""
FULL_VOTES = 20
WRONG_LABELS = 0.01


def _votes(labels: np.ndarray) -> np.ndarray:
    """One for each item, but less in a class that would outvote the others."""
    _, inverse, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return np.minimum(1, max(FULL_VOTES, np.median(counts)) / counts[inverse])


def _likelihoods(probabilities: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each label's likelihood, allowing that a few are wrong, and the chance that it is right."""
    right = (1 - WRONG_LABELS) * probabilities[np.arange(len(labels)), labels]
    likelihoods = right + WRONG_LABELS / probabilities.shape[1]
    return likelihoods, right / likelihoods


def trust(logits: np.ndarray, labels: np.ndarray) -> float:
    """The posterior mean of a factor in [0, 1] for logits that were made without the labels.

    This needs no second example of a class, so it exposes meaningless names at one shot.
    """
    votes = _votes(labels)
    fits = [votes @ np.log(_likelihoods(softmax(t * logits), labels)[0]) for t in TRUST_LEVELS]
    return float(softmax(np.log(TRUST_PRIOR) + fits) @ TRUST_LEVELS)


def stack(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The most probable weights for held-out ``scores`` of shape (sources, items, classes).

    The prior centres on one, so few labels change little. Maximising a likelihood also calibrates.
    """
    from scipy.optimize import minimize

    votes, sources = _votes(labels), len(scores)
    precision = np.linalg.inv(OWN_DOUBT**2 * np.eye(sources) + SHARED_DOUBT**2)

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        weights = np.exp(logs)
        excess = softmax(np.tensordot(weights.astype(scores.dtype), scores, 1))
        likelihoods, right = _likelihoods(excess, labels)
        excess[np.arange(len(labels)), labels] -= 1
        excess *= (votes * right)[:, None]
        value = logs @ precision @ logs / 2 - votes @ np.log(likelihoods)
        return value, precision @ logs + weights * np.tensordot(scores, excess, 2)

    bounds = [(-8, 8)] * sources
    return np.exp(minimize(loss, np.zeros(sources), jac=True, bounds=bounds, tol=1e-5).x)
