"""Where the held-out answers went wrong."""

from dataclasses import dataclass

import numpy as np

from graphshot.trainer.metrics import calibration_error, reliability
from graphshot.trainer.report.pictures import heat_map
from graphshot.trainer.results import Card, Gallery, Predictions

MOST_CLASSES_IN_A_TABLE = 30
MOST_PAIRS = 15


@dataclass(frozen=True)
class Errors:
    classes: tuple[str, ...]
    confusion: np.ndarray
    heat_map: str | None
    """Stands in for the table where there are too many classes."""
    pairs: list[tuple[int, int]]
    reliability: np.ndarray
    calibration_error: float


def study_errors(held_out: Predictions) -> Errors:
    classes, confusion = held_out.classes, held_out.confusion
    shares = confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1)
    pairs = [(row, column) for row, column in np.argwhere(confusion).tolist() if row != column]
    return Errors(
        classes=classes,
        confusion=confusion,
        heat_map=heat_map(shares) if len(classes) > MOST_CLASSES_IN_A_TABLE else None,
        pairs=sorted(pairs, key=lambda pair: -confusion[pair])[:MOST_PAIRS],
        reliability=reliability(held_out.scores, held_out.correct),
        calibration_error=calibration_error(held_out.scores, held_out.correct, held_out.answers),
    )


def mistakes(held_out: Predictions, shown: set[str]) -> Gallery:
    """The wrong answers with the highest scores, apart from the paths already ``shown``."""
    items, wrong = held_out.items, np.flatnonzero(~held_out.correct)
    cards = [
        Card(
            str(items.paths[row]),
            f"Labelled {items.labels[row]}",
            f"Taken for {held_out.classes[held_out.answers[row]]}, {held_out.scores[row]:.0%}",
        )
        for row in wrong[np.argsort(-held_out.scores[wrong], kind="stable")]
        if items.paths[row] not in shown
    ]
    text = "Files that the classifier got wrong in the test, the surest answers first."
    return Gallery.of("mistakes", "Mistakes", text, items.root, cards)
