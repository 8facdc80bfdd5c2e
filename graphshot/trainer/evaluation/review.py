"""What held-out answers say of each class, of the scores and of the labels."""

from itertools import product

import numpy as np

from graphshot.trainer.metrics import wilson
from graphshot.trainer.results import ClassScore, Predictions

MISLEADING_GAP = 0.1
MOST_FITTED = 3000
POWERS = (0.5, 0.7, 1, 1.4, 2, 2.8, 4)
NOISE_RATES = (0, *np.geomspace(0.002, 0.4, 16))
EVIDENCE_OF_NOISE = 3.0
"""The gain in log likelihood below which all labels are taken to be right."""
LEAST_DOUBT, SPARE = 0.08, 1.15
"""The list is up to SPARE times as long as the expected number of wrong labels."""


def class_scores(held_out: Predictions | None) -> list[ClassScore]:
    """Every class that was tested or given as an answer, the weakest first."""
    if not held_out:
        return []
    confusion = held_out.confusion
    right, files, answers = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)

    def percent(part: int, whole: int) -> float | None:
        return float(100 * part / whole) if whole else None

    used = np.flatnonzero(files + answers)
    f1 = 2 * right[used] / (files + answers)[used]
    return [
        ClassScore(
            held_out.classes[n],
            int(files[n]),
            percent(right[n], answers[n]),
            percent(right[n], files[n]),
        )
        for n in used[np.lexsort((f1, files[used] == 0))]
    ]


def overconfident_classes(held_out: Predictions) -> list[tuple[str, float, float]]:
    """Classes whose answers score well above their precision: name, mean score and precision."""
    answers, scores, right = held_out.answers, held_out.scores, held_out.correct
    counts, claimed, found = (np.bincount(answers, w) for w in (None, scores, right))
    gaps = [
        (held_out.classes[n], claimed[n] / counts[n], found[n] / counts[n])
        for n in np.flatnonzero(counts)
        if claimed[n] / counts[n] > wilson(found[n] / counts[n], counts[n])[1] + MISLEADING_GAP
    ]
    return sorted(gaps, key=lambda gap: gap[2] - gap[1])


def wrong_labels(held_out: Predictions) -> list[tuple[str, str, str, float]]:
    """Each likely wrong label, likeliest first: path, label, suggestion and that probability.

    The labels are modelled as draws from the classifier's scores, of which a share was then
    replaced at random. That share is fitted, with the scores' sharpness and their tilt towards
    large classes. Where the classifier's own errors explain the labels, it is zero.
    """
    labels, count = held_out.labels, len(held_out.classes)
    sizes = np.log(np.bincount(labels, minlength=count) + 1, dtype=np.float32)

    def likelihood(rows: np.ndarray, power: float, tilt: float) -> np.ndarray:
        logits = power * (np.log(held_out.probabilities[rows] + 1e-12) + tilt * sizes)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds[np.arange(len(rows)), labels[rows]] / odds.sum(axis=1) + 1e-12

    def replaced(own: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
        return rate * (1 - own) / (count - 1), (1 - rate) * own

    sample = np.random.default_rng(0).permutation(len(labels))[:MOST_FITTED]
    fits = {}
    for shape in product(POWERS, (0, 1)):
        own = likelihood(sample, *shape)
        for rate in NOISE_RATES:
            fits[shape, rate] = np.log(sum(replaced(own, rate))).sum() - EVIDENCE_OF_NOISE * (
                rate > 0
            )
    shape, rate = max(fits, key=fits.__getitem__)
    rows = np.flatnonzero(~held_out.correct)
    wrong, right = replaced(likelihood(rows, *shape), rate)
    doubts = wrong / (wrong + right)
    length = min(np.sum(doubts > LEAST_DOUBT), round(SPARE * doubts.sum()))
    order = np.argsort(-wrong / right, kind="stable")[:length]
    items, suggested = held_out.items, np.array(held_out.classes)[held_out.answers]
    return [
        (str(items.paths[row]), str(items.labels[row]), str(suggested[row]), round(doubt, 3))
        for row, doubt in zip(rows[order], doubts[order].tolist(), strict=True)
    ]
