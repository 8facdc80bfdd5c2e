"""What a training run reports."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphshot.pipeline.collection import Collection
from graphshot.trainer.model import Model


@dataclass(frozen=True)
class Score:
    """A method's accuracy and the half-width of its 95% interval, in percent."""

    method: str
    mean: float
    ci95: float
    note: str = ""


def score_runs(method: str, accuracies: Sequence[float] | np.ndarray, note: str = "") -> Score:
    """Student's interval over seeds, folds or episodes, from two or more accuracies in [0, 1]."""
    from scipy.special import stdtrit

    percent = 100 * np.asarray(accuracies, dtype=np.float64)
    error = percent.std(ddof=1) / np.sqrt(len(percent))
    return Score(
        method, float(percent.mean()), float(stdtrit(len(percent) - 1, 0.975) * error), note
    )


@dataclass(frozen=True)
class Predictions:
    """The saved method's answers for items that it did not learn from."""

    items: Collection
    classes: tuple[str, ...]
    probabilities: np.ndarray
    """Of shape (items, classes)."""


@dataclass(frozen=True)
class Outcome:
    """One route of ``train``, finished."""

    protocol: dict[str, Any]
    """How accuracy was measured, as JSON values under readable keys."""
    results: list[Score]
    method: str
    classifier: Model | None = None
    predictions: Predictions | None = None
    class_graph: tuple[tuple[str, ...], np.ndarray] | None = None
    """Node names and their adjacency matrix."""
    notes: list[str] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    """Pictures and lists to save beside the classifier, by file name."""


@dataclass(frozen=True)
class Row:
    """One line of a paper's table: their figure, and ours or the reason there is none."""

    label: str
    paper: float | None
    ours: Score | None
    note: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    protocol: str
    rows: list[Row]
