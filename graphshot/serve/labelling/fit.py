"""What the page knows after one refit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from graphshot.pipeline.collection import Collection
from graphshot.trainer.model import Model


@dataclass(frozen=True)
class Fit:
    items: Collection
    """The files or, once there are time ranges, the ranges that are marked or proposed."""
    queue: np.ndarray
    """The rows to label next, best first."""
    model: Model | None = None
    guesses: np.ndarray = field(default_factory=lambda: np.empty(0, str))
    """Each unlabelled row's best class, and "" for the others."""
    scores: np.ndarray = field(default_factory=lambda: np.empty(0))
    errors: float | None = None
    """The wrong guesses to expect."""
    recent: dict[str, int] | None = None
    """A number of the latest ``labels``, and how many guesses they ``changed``."""
    history: Sequence[tuple[int, Model]] = ()
    """Earlier models, each with its number of labels."""
    folders: dict[str, str] = field(default_factory=dict)
    """The label that each path has from its folder."""
    note: str = ""

    @cached_property
    def counts(self) -> dict[str, dict[str, int]]:
        return {"labelled": _count(self.items.labels), "guessed": _count(self.guesses)}


def _count(names: np.ndarray) -> dict[str, int]:
    found, counts = np.unique(names[names != ""], return_counts=True)
    return dict(zip(found.tolist(), counts.tolist(), strict=True))
