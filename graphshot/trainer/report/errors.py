"""Where the held-out answers went wrong."""

from dataclasses import dataclass

import numpy as np

from graphshot.trainer.metrics import calibration_error, reliability
from graphshot.trainer.report.pictures import heat_map, thumbnails
from graphshot.trainer.results import Predictions

MOST_CLASSES_IN_A_TABLE = 30
MOST_CARDS = 24
MOST_PAIRS = 15
SURE = 0.9


@dataclass(frozen=True)
class Card:
    path: str
    label: str
    answer: str
    score: float
    picture: str


@dataclass(frozen=True)
class Errors:
    classes: tuple[str, ...]
    confusion: np.ndarray
    """Counts, with a row for each label and a column for each answer."""
    heat_map: str | None
    """Stands in for the table where there are too many classes."""
    worst_first: list[int]
    pairs: list[tuple[int, int]]
    reliability: np.ndarray
    calibration_error: float
    suspect_count: int
    suspects: list[Card]
    mistake_count: int
    mistakes: list[Card]


def study_errors(predictions: Predictions) -> Errors | None:
    classes, items = predictions.classes, predictions.items
    numbers = {name: number for number, name in enumerate(classes)}
    labels = np.array([numbers.get(label, -1) for label in items.labels.tolist()], dtype=int)
    known = labels >= 0
    if not known.any():
        return None
    labels, paths = labels[known], items.paths[known]
    answers = predictions.probabilities.argmax(axis=1)[known]
    scores = predictions.probabilities.max(axis=1)[known]
    confusion = np.zeros((len(classes), len(classes)), dtype=int)
    np.add.at(confusion, (labels, answers), 1)
    totals = confusion.sum(axis=1)
    shares = confusion / np.maximum(totals, 1)[:, None]
    recall = shares.diagonal()

    wrong = np.flatnonzero(answers != labels)
    wrong = wrong[np.unique(paths[wrong], return_index=True)[1]]
    wrong = wrong[np.argsort(-scores[wrong], kind="stable")]
    # In a class that mostly fails, a sure mistake says more of the model than of the label.
    suspect = (scores[wrong] >= SURE) & (recall[labels[wrong]] > 0.5)

    def cards(rows: np.ndarray) -> list[Card]:
        shown = rows[:MOST_CARDS]
        return [
            Card(paths[row], classes[labels[row]], classes[answers[row]], scores[row], picture)
            for row, picture in zip(shown, thumbnails(items.root, [*paths[shown]]), strict=True)
        ]

    return Errors(
        classes=classes,
        confusion=confusion,
        heat_map=heat_map(shares) if len(classes) > MOST_CLASSES_IN_A_TABLE else None,
        worst_first=[int(row) for row in np.argsort(recall, kind="stable") if totals[row]],
        pairs=_commonest_pairs(confusion),
        reliability=reliability(scores, answers == labels),
        calibration_error=calibration_error(scores, answers == labels),
        suspect_count=int(suspect.sum()),
        suspects=cards(wrong[suspect]),
        mistake_count=int((~suspect).sum()),
        mistakes=cards(wrong[~suspect]),
    )


def _commonest_pairs(confusion: np.ndarray) -> list[tuple[int, int]]:
    pairs = [(row, column) for row, column in np.argwhere(confusion).tolist() if row != column]
    return sorted(pairs, key=lambda pair: -confusion[pair])[:MOST_PAIRS]
