"""Accuracy, its 95% interval and calibration. Every interval in graphshot is computed here."""

from collections.abc import Sequence

import numpy as np

from graphshot.trainer.results import Score

Z = 1.96
CALIBRATION_BINS = 10


def class_weights(labels: np.ndarray) -> np.ndarray:
    """A weight for each item. They sum to one, and every class has the same share."""
    _, inverse, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return 1 / (counts[inverse] * len(counts))


def wilson(share: float, size: float) -> tuple[float, float]:
    """Wilson's interval for a share of ``size`` independent trials."""
    pull = Z**2 / size
    centre = (share + pull / 2) / (1 + pull)
    arm = float(np.sqrt(max(0, pull * share * (1 - share)) + pull**2 / 4)) / (1 + pull)
    return max(0.0, centre - arm), min(1.0, centre + arm)


def score_items(
    method: str,
    correct: np.ndarray,
    labels: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    note: str = "",
) -> Score:
    """The accuracy on one test, with Wilson's interval. With ``labels``, the mean over classes.

    The items of a group are not independent, so the sample counts as the smaller of two sizes:
    Kish's for the groups' weights, and the one that the spread between the groups implies.
    """
    weights = class_weights(np.zeros(len(correct)) if labels is None else labels)
    mean = float(np.clip(weights @ correct, 0, 1))
    group = np.arange(len(correct)) if groups is None else np.unique(groups, return_inverse=True)[1]
    variance = np.square(np.bincount(group, weights * (correct - mean))).sum()
    size = 1 / np.square(np.bincount(group, weights)).sum()
    if variance > 1e-12:
        size = min(size, mean * (1 - mean) / variance)
    low, high = wilson(mean, float(size))
    return Score.between(method, 100 * mean, 100 * low, 100 * high, note)


def score_runs(method: str, accuracies: Sequence[float] | np.ndarray, note: str = "") -> Score:
    """Student's interval over two or more independent runs, such as episodes, each in [0, 1].

    Differences between two methods on the same runs give the paired interval.
    """
    from scipy.special import stdtrit

    percent = 100 * np.asarray(accuracies, dtype=np.float64)
    mean, error = float(percent.mean()), percent.std(ddof=1) / np.sqrt(len(percent))
    arm = float(stdtrit(len(percent) - 1, 0.975) * error)
    floor = 0.0 if percent.min() >= 0 else -100.0
    return Score(method, mean, arm, note, max(floor, mean - arm), min(100.0, mean + arm))


def score_repeats(scores: Sequence[Score], note: str = "") -> Score:
    """The mean of ``score_items`` over seeds that share their test items.

    The interval joins the spread over the seeds to the luck of the items, which no seed removes.
    """
    means, lows, highs = np.array([(one.mean, one.low, one.high) for one in scores]).T
    seeds = score_runs("", means / 100).ci95 if len(scores) > 1 else 0
    mean = float(means.mean())
    below, above = np.hypot(seeds, [mean - lows.mean(), highs.mean() - mean]).tolist()
    low, high = max(0.0, mean - below), min(100.0, mean + above)
    return Score.between(scores[0].method, mean, low, high, note)


def reliability(confidence: np.ndarray, correct: np.ndarray) -> np.ndarray:
    """A row for each band of scores that occurs: items, mean score, share that is right."""
    counts, scores, right = (np.bincount(_band(confidence), w) for w in (None, confidence, correct))
    used = counts > 0
    return np.column_stack([counts[used], scores[used] / counts[used], right[used] / counts[used]])


def calibration_error(
    confidence: np.ndarray, correct: np.ndarray, answers: np.ndarray | None = None
) -> float:
    """The expected gap between a best label's score and how often it is right, in [0, 1].

    With ``answers`` each class's answers count the same, so a common class cannot hide a rare one.
    """
    weights = class_weights(np.zeros(len(correct)) if answers is None else answers)
    return float(np.abs(np.bincount(_band(confidence), weights * (confidence - correct))).sum())


def _band(confidence: np.ndarray) -> np.ndarray:
    return np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
