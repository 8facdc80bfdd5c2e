"""From a table of yes, no and unknown to a calibrated model with a threshold for each class."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import Collection
from graphshot.pipeline.labels.labels import NO, UNKNOWN, YES
from graphshot.pipeline.media import mostly_videos
from graphshot.trainer.independent.calibration import best_thresholds, platt_scaling
from graphshot.trainer.independent.model import IndependentModel, sigmoid
from graphshot.trainer.independent.regression import Regression
from graphshot.trainer.independent.search import search
from graphshot.trainer.independent.space import Space
from graphshot.trainer.learner.learner import PLENTY
from graphshot.trainer.learner.names import name_scorers
from graphshot.trainer.learner.scorer import LinearScorer, total
from graphshot.trainer.splits import grouped_folds
from graphshot.wording import some

MOST_CLASSES, MOST_HELD_OUT = 1000, 5000
FEWEST_FAR, SMALLEST_PILE = 8, 5


@dataclass(frozen=True)
class Trial:
    """Some labelled rows, as scored by a model that learned nothing from their groups."""

    rows: np.ndarray
    probabilities: np.ndarray
    thresholds: np.ndarray
    ranks: np.ndarray


@dataclass(frozen=True)
class Fit:
    model: IndependentModel
    trials: list[Trial]
    searched: dict[int, tuple[int, int]]
    """The classes that lack negatives, and how many unlabelled files each may have."""


def learn_independent(
    collection: Collection, answers: np.ndarray, classes: Mapping[str, str]
) -> Fit:
    """``answers`` has ``YES``, ``NO`` or ``UNKNOWN`` for each row and each of the ``classes``."""
    if len(classes) > MOST_CLASSES:
        raise GraphshotError(
            f"There are {len(classes):,} classes, and with several labels for a file the limit is "
            f"{MOST_CLASSES:,}. Leave out the rarest."
        )
    names = _names(collection, answers, classes)
    if len(collection) < 2:
        raise GraphshotError("There is only one file, and nothing to tell it from. Add more.")
    space, trials, counts = Space.of(collection), list[Trial](), {}
    searched = _lack_negatives(answers, space.points)
    _check(answers, np.array([*classes]), names, searched)
    logits = LinearScorer(0 * names.weights, 0 * names.bias)
    if not searched.all():
        known = np.where(searched, UNKNOWN, answers)
        logits, trials = _calibrated(Regression.over(space, names), known, collection.groups)
    for column in np.flatnonzero(searched).tolist():
        name = LinearScorer(names.weights[[column]], names.bias[[column]])
        found, counts[column] = search(space, answers[:, column], collection.groups, name)
        logits.weights[column], logits.bias[column] = found.weights[0], found.bias[0]
    model = IndependentModel(
        method="auto",
        classes=tuple(classes),
        settings=collection.settings,
        widths=collection.widths,
        centre=0 * space.centre,
        thresholds=best_thresholds(sigmoid(space.scores(logits))),
        **vars(logits),
    )
    return Fit(model, trials, counts)


def ranks_among(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The share of the ``others`` that score lower, for each row and class.

    The fold that holds a rare class's examples learns it worst and scores it lowest. Ranks can be
    compared across folds all the same.
    """
    columns = zip(np.sort(others, axis=0).T, scores.T, strict=True)
    return np.column_stack([np.searchsorted(*pair) for pair in columns]) / len(others)


def _names(collection: Collection, answers: np.ndarray, classes: Mapping[str, str]) -> LinearScorer:
    zeros = np.zeros((len(classes), sum(collection.widths)), np.float32)
    scorers = [LinearScorer(zeros, zeros[:, 0])]
    if (answers == YES).sum(axis=0).min() < PLENTY:
        video = mostly_videos(collection.paths.tolist())
        scorers += name_scorers(classes, collection.settings, collection.widths, video)
    return total(scorers)


def _lack_negatives(answers: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Which classes have no fair sample of the files without them."""
    yes, no = answers == YES, answers == NO
    if answers.shape[1] > 1:  # A class that is on every fully labelled file is just very common.
        return ~no.any(axis=0) & ~yes[no.any(axis=1)].any(axis=0)
    if no.any() and np.sum(answers == UNKNOWN) < SMALLEST_PILE:
        return np.array([False])
    # Checking the top of a ranking gives only near misses, which say nothing of the rest.
    nearness = points @ (points.T @ yes)
    far = np.sum(no & (nearness < np.median(nearness[~yes]))) if no.any() else 0
    return np.array([far < max(FEWEST_FAR, no.sum() / 3)])


def _check(
    answers: np.ndarray, classes: np.ndarray, names: LinearScorer, searched: np.ndarray
) -> None:
    if lost := classes[~(answers == YES).any(axis=0) & ~names.weights.any(axis=1)].tolist():
        raise GraphshotError(
            f"No example and no usable name for the classes {some(lost)}. Label a file with each, "
            "or describe them in words with --classes FILE. Names need features from xclip, "
            "siglip2 or i3d."
        )
    if alone := classes[searched & ((answers == UNKNOWN).sum(axis=0) < SMALLEST_PILE)].tolist():
        raise GraphshotError(
            f"There is nothing to tell {some(alone)} from. Add at least {SMALLEST_PILE} unlabelled "
            "files to search, or label files that are of another class."
        )


def _calibrated(
    regression: Regression, answers: np.ndarray, groups: np.ndarray
) -> tuple[LinearScorer, list[Trial]]:
    """Logits that are calibrated by cross-validation, and that cross-validation's answers."""
    space, fold_of = regression.space, np.full(len(answers), -1)
    scores, folds = np.zeros(answers.shape, np.float32), list[tuple[np.ndarray, np.ndarray]]()
    for _, test in grouped_folds(np.where((answers != UNKNOWN).any(axis=1), 0, -1), groups):
        everywhere = space.scores(regression.fit(answers, np.isin(groups, groups[test])))
        test = np.random.default_rng(0).permutation(test)[: MOST_HELD_OUT // 2]
        scores[test], fold_of[test] = everywhere[test], len(folds)
        folds.append((test, everywhere[:: 1 + len(answers) // MOST_HELD_OUT].copy()))
        if np.sum(fold_of >= 0) >= MOST_HELD_OUT:
            break
    trials = []
    for number, (test, sample) in enumerate(folds):
        others = (fold_of >= 0) & (fold_of != number)
        slope, bias = platt_scaling(scores[others], answers[others])
        thresholds = best_thresholds(sigmoid(slope * sample + bias))
        ranks = ranks_among(scores[test], sample)
        trials.append(Trial(test, sigmoid(slope * scores[test] + bias), thresholds, ranks))
    slope, bias = platt_scaling(scores[fold_of >= 0], answers[fold_of >= 0])
    return regression.fit(answers).times(slope).plus(bias), trials
