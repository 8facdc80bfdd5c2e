"""How far to believe each source, judged on labels that it did not learn from."""

import numpy as np
from threadpoolctl import threadpool_limits

from graphshot.trainer.linear import softmax

TRUST_PRIOR = {0: 0.15, 0.25: 0.05, 0.5: 0.1, 1: 0.7}
OWN_DEVIATION, SHARED_DEVIATION, BIAS_DEVIATION = 0.8, 0.4, 3.0
"""Of the priors on the log of one source's weight, on that of all together, and on a bias."""
LABEL_NOISE = 0.01
ERRORS_A_DISAGREEMENT = 0.65
SAMPLE_SIZE, SAMPLE_CLASS_SIZE, HAND_PICKED = 100, 30, 3


def sampled_proportions(counts: np.ndarray) -> np.ndarray | None:
    """The classes' shares if these many labels look like a sample of the data, or else None.

    A few examples say nothing of class sizes, so a class with only a few is taken to be as common
    as the rarest of the others.
    """
    if counts.sum() < SAMPLE_SIZE or counts.max() < SAMPLE_CLASS_SIZE:
        return None
    sizes = np.maximum(counts, counts[counts > HAND_PICKED].min())
    return sizes / sizes.sum()


def pile_proportions(probabilities: np.ndarray, assumed: np.ndarray, labels: int) -> np.ndarray:
    """The classes' shares in a pile that was scored for the ``assumed`` ones (Saerens et al.).

    So many ``labels`` calibrated the scores, and cannot tell a smaller share than one of them.
    """
    likelihoods, shares = probabilities / assumed.astype(np.float32), assumed
    for _ in range(100):
        weights = shares.astype(np.float32)
        counts = shares * (1 / (likelihoods @ weights) @ likelihoods) + len(likelihoods) / labels
        shares = counts / counts.sum()
    return shares


def row_weights(labels: np.ndarray, proportions: np.ndarray | None) -> np.ndarray:
    """What each row counts, so that the classes have these proportions or none outvotes others."""
    counts = np.bincount(labels)
    if proportions is not None:
        return proportions[labels] * len(labels) / counts[labels]
    return np.minimum(1, max(20, np.median(counts[counts > 0])) / counts[labels])


def name_trust(logits: np.ndarray, labels: np.ndarray) -> float:
    """The posterior mean of a factor in [0, 1] for logits that were made without the labels.

    This needs no second example of a class, so it exposes meaningless names at one shot.
    """
    levels, prior = np.array([*TRUST_PRIOR.items()]).T
    own = np.array([softmax(level * logits)[np.arange(len(labels)), labels] for level in levels])
    fits = np.log(own + LABEL_NOISE / logits.shape[1]) @ row_weights(labels, None)
    return float(softmax(np.log(prior) + fits) @ levels)


def scale_by_agreement(logits: np.ndarray, others: np.ndarray) -> float:
    """A factor that calibrates ``logits`` without labels, from a second opinion on the same rows.

    Self-training is sure of itself whether or not it is right, but how often a method that did not
    learn from the pile backs it is a good guide to its errors (Baek et al., 2022).
    """
    from scipy.optimize import minimize_scalar

    best = logits.argmax(axis=1)
    backing = softmax(others)[np.arange(len(best)), best] + (others.argmax(axis=1) == best)
    accuracy = 1 - ERRORS_A_DISAGREEMENT * (1 - backing.mean() / 2)

    lowest = np.log(100 + logits.std(axis=1).mean() * 10)

    def gap(log_factor: float) -> float:
        return abs(float(softmax(np.exp(log_factor) * logits).max(axis=1).mean()) - accuracy)

    return float(np.exp(minimize_scalar(gap, bounds=(-lowest, 0), options={"xatol": 0.02}).x))


def stack(
    scores: np.ndarray, labels: np.ndarray, proportions: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The most probable weights and class biases for held-out scores (sources, rows, classes).

    The prior centres on weights of one, so few labels change little. Maximising a likelihood also
    calibrates. Biases are fitted only if the ``proportions`` are known and every class is tested.
    """
    from scipy.optimize import minimize

    sources, _, classes = scores.shape
    own, votes = (np.arange(len(labels)), labels), row_weights(labels, proportions)
    shares = np.full(classes, 1 / classes) if proportions is None else proportions
    precision = np.linalg.inv(OWN_DEVIATION**2 * np.eye(sources) + SHARED_DEVIATION**2)

    def unpack(parameters: np.ndarray, deviation: float) -> tuple[np.ndarray, np.ndarray]:
        weights, biases = np.exp(parameters[:sources]), deviation * parameters[sources:]
        return weights.astype(scores.dtype), (np.log(shares) + biases).astype(scores.dtype)

    def loss(parameters: np.ndarray, deviation: float) -> tuple[float, np.ndarray]:
        weights, biases = unpack(parameters, deviation)
        logs, shifts = np.split(parameters, [sources])
        excess = softmax(np.tensordot(weights, scores, 1) + biases)
        likelihoods = excess[own] + LABEL_NOISE * shares[labels]
        pull = votes * excess[own] / likelihoods
        excess[own] -= 1
        excess *= pull[:, None]
        value = (logs @ precision @ logs + shifts @ shifts) / 2 - votes @ np.log(likelihoods)
        by_weight = precision @ logs + weights * np.tensordot(scores, excess, 2)
        return value, np.r_[by_weight, shifts + deviation * excess.sum(axis=0)]

    def fit(start: np.ndarray, deviation: float) -> np.ndarray:
        bounds = [(-8, 8)] * len(start)
        with threadpool_limits(1, "blas"):  # SciPy's threads and NumPy's would wait for each other.
            return minimize(loss, start, (deviation,), jac=True, bounds=bounds, tol=1e-5).x

    found = fit(np.zeros(sources + classes), 0.0)
    weights, biases = unpack(found, 0.0)
    if proportions is None or len(set(labels)) != classes:
        return weights, biases
    probabilities = softmax(np.tensordot(weights, scores, 1) + biases)
    deviation = _bias_deviation(probabilities, labels, votes)
    return unpack(fit(found, deviation), deviation)


def _bias_deviation(probabilities: np.ndarray, labels: np.ndarray, votes: np.ndarray) -> float:
    """How far the classes' biases differ, beyond the luck of the rows (DerSimonian and Laird).

    With a few held-out rows a class, a wide prior would turn that luck into biases.
    """
    classes, doubts = probabilities.shape[1], probabilities * (1 - probabilities)
    missed = np.bincount(labels, votes, classes) - votes @ probabilities
    excess = max(0, float(np.sum(missed**2 - votes**2 @ doubts)))
    measured = min(excess / (np.square(votes @ doubts).sum() + 1e-6), BIAS_DEVIATION**2)
    return float(np.sqrt((BIAS_DEVIATION**2 + (classes - 1) * measured) / classes))
