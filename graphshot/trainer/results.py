"""What a training run reports."""

from dataclasses import dataclass, field
from functools import cached_property
from math import isnan, nan
from typing import Any, Self

import numpy as np

from graphshot.pipeline.collection import Collection
from graphshot.trainer.model import Model
from graphshot.wording import some

MOST_LISTED = 60
PLAINER = {"episodic": "tested in episodes", "chance": "guessing gets, %"}


@dataclass(frozen=True)
class Score:
    """A method's accuracy and its 95% interval, in percent. It prints as ``93 (81 to 98)``."""

    method: str
    mean: float
    ci95: float
    """The longer arm of the interval."""
    note: str = ""
    low: float = nan
    high: float = nan

    def __post_init__(self) -> None:
        if isnan(self.low):
            object.__setattr__(self, "low", max(0.0, self.mean - self.ci95))
            object.__setattr__(self, "high", min(100.0, self.mean + self.ci95))

    @classmethod
    def between(cls, method: str, mean: float, low: float, high: float, note: str = "") -> Self:
        return cls(method, mean, max(mean - low, high - mean), note, low, high)

    def __str__(self) -> str:
        digits = 0 if self.ci95 >= 5 else 1  # A wide interval makes a decimal mere noise.
        return f"{self.mean:z.{digits}f} ({self.low:z.{digits}f} to {self.high:z.{digits}f})"


def protocol_rows(protocol: dict[str, Any]) -> list[tuple[str, str]]:
    """A protocol in words, for the terminal and the report."""
    return [
        (PLAINER.get(key, key).replace("_", " "), _words(value)) for key, value in protocol.items()
    ]


def headings(protocol: dict[str, Any]) -> tuple[str, str]:
    """What the scores measure, and what each class's figures count."""
    if "events" in protocol:
        return "Event F1", "Events"
    return protocol.get("measure", "Accuracy"), "Files"


def _words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return ", ".join(f"{key} {_words(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return some([*map(_words, value)], MOST_LISTED)
    return f"{value:.4g}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Predictions:
    """The saved method's answers for items that it did not learn from."""

    items: Collection
    classes: tuple[str, ...]
    probabilities: np.ndarray
    """Of shape (items, classes)."""

    @cached_property
    def labels(self) -> np.ndarray:
        # Unlike ``numbered``, this fails on an unknown label, which would index the last class.
        numbers = {name: number for number, name in enumerate(self.classes)}
        return np.array([numbers[label] for label in self.items.labels.tolist()], dtype=int)

    @cached_property
    def answers(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1)

    @cached_property
    def scores(self) -> np.ndarray:
        return self.probabilities.max(axis=1)

    @property
    def correct(self) -> np.ndarray:
        return self.answers == self.labels

    @cached_property
    def confusion(self) -> np.ndarray:
        """Counts, with a row for each label and a column for each answer."""
        count = len(self.classes)
        cells = np.bincount(self.labels * count + self.answers, minlength=count * count)
        return cells.reshape(count, count)


@dataclass(frozen=True)
class ClassScore:
    """Precision and recall in percent. Precision is None for a class that was never the answer."""

    label: str
    files: int
    precision: float | None
    recall: float | None

    def cells(self) -> tuple[str, ...]:
        shares = (
            "–" if share is None else f"{share:.0f}" for share in (self.precision, self.recall)
        )
        return self.label, f"{self.files:,}", *shares


@dataclass(frozen=True)
class Card:
    path: str
    caption: str = ""
    warning: str = ""


@dataclass(frozen=True)
class Gallery:
    """Files for the report to show. It draws the first few of the first few sets."""

    key: str
    title: str
    text: str
    root: str
    sets: dict[str, list[Card]]
    """By heading, which is "" for a single plain list."""

    @classmethod
    def of(cls, key: str, title: str, text: str, root: str, cards: list[Card]) -> Self:
        return cls(key, title, text, root, {"": cards} if cards else {})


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
    verdict: str = ""
    """How good the classifier is, in a sentence or two."""
    next_steps: list[str] = field(default_factory=list)
    galleries: list[Gallery] = field(default_factory=list)
    per_class: list[ClassScore] = field(default_factory=list)
    """From a route that has no ``predictions`` to count them from."""
