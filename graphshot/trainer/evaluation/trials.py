"""Testing a learner, with all its choices, on groups of files that it never saw."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import Collection, embed, unit_length
from graphshot.pipeline.media import mostly_videos
from graphshot.trainer.baselines import class_means, ridge
from graphshot.trainer.learner import Learner
from graphshot.trainer.metrics import score_items
from graphshot.trainer.model import Model
from graphshot.trainer.results import Predictions, Score

MOST_PILE = 2000
"""A test learns from a sample of the unlabelled files, so that their number costs it nothing."""
NAMES_ONLY, WITHOUT_PILE = "names only", "auto without unlabelled files"
EXPLAINED = {
    NAMES_ONLY: "no examples, only the class names",
    "class-mean": "the nearest class average",
    "ridge": "a plain linear fit",
}
NO_ROWS = np.empty(0, dtype=int)


@dataclass(frozen=True)
class Trial:
    """The learner's answers for the held-out ``rows``."""

    rows: np.ndarray
    probabilities: np.ndarray
    unsure: np.ndarray
    answers: dict[str, np.ndarray]
    """Each method's class numbers, the learner's own first."""


def join_trials(trials: Sequence[Trial]) -> Trial:
    return Trial(
        np.concatenate([trial.rows for trial in trials]),
        np.concatenate([trial.probabilities for trial in trials]),
        np.concatenate([trial.unsure for trial in trials]),
        {name: np.concatenate([t.answers[name] for t in trials]) for name in trials[0].answers},
    )


@dataclass(frozen=True)
class Task:
    """A learner and its inputs. The rows of ``collection`` without a label are the pile."""

    learner: Learner
    collection: Collection
    classes: Mapping[str, str]
    """Each class's description, or ""."""

    @cached_property
    def labels(self) -> np.ndarray:
        """Each row's class number, or -1."""
        numbers = {name: number for number, name in enumerate(self.classes)}
        return np.array([numbers.get(name, -1) for name in self.collection.labels.tolist()])

    @cached_property
    def groups(self) -> np.ndarray:
        return np.unique(self.collection.groups, return_inverse=True)[1]

    @cached_property
    def labelled(self) -> np.ndarray:
        return np.flatnonzero(self.labels >= 0)

    @cached_property
    def pile(self) -> np.ndarray:
        """The unlabelled rows, of which the baselines can use none."""
        return np.flatnonzero(self.labels < 0) if self.learner.method == "auto" else NO_ROWS

    @cached_property
    def video(self) -> bool:
        return mostly_videos(self.collection.paths.tolist())

    def counts(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self.labels[rows], minlength=len(self.classes))

    def apart_from(self, rows: np.ndarray, test: np.ndarray) -> np.ndarray:
        return rows[~np.isin(self.groups[rows], self.groups[test])]

    def fit(self, examples: np.ndarray, pile: np.ndarray) -> Model:
        rows = np.sort(np.r_[examples, pile])
        part = self.collection if len(rows) == len(self.labels) else self.collection.select(rows)
        # A class whose every example is held out may have no name to stand on.
        lost = (self.counts(self.labelled) > 0) & (self.counts(examples) == 0) & bool(len(examples))
        classes = {
            n: d for (n, d), gone in zip(self.classes.items(), lost, strict=True) if not gone
        }
        return self.learner.fit(part, part.labels, classes, self.video)

    def run(self, train: np.ndarray, test: np.ndarray) -> Trial:
        """The learner starts afresh, so that not even its calibration meets ``test``."""
        pile = np.random.default_rng(0).permutation(self.apart_from(self.pile, test))[:MOST_PILE]
        vectors = self.collection.vectors[test]
        probabilities, unsure = self.ask(self.fit(train, pile), vectors)
        scores: dict[str, np.ndarray] = {self.learner.method: probabilities}
        if len(pile):
            scores[WITHOUT_PILE] = self.ask(self.fit(train, NO_ROWS), vectors)[0]
        if len(train):
            if self.from_names:
                scores[NAMES_ONLY] = self.ask(self.from_names, vectors)[0]
            scores |= {k: v for k, v in self._baselines(train, vectors).items() if k not in scores}
        if len(self.pile):
            scores.setdefault(WITHOUT_PILE, probabilities)
        return Trial(test, probabilities, unsure, {k: v.argmax(axis=1) for k, v in scores.items()})

    def scores(self, trial: Trial) -> list[Score]:
        labels, groups = self.labels[trial.rows], self.groups[trial.rows]
        return [
            score_items(method, answers == labels, labels, groups, EXPLAINED.get(method, ""))
            for method, answers in trial.answers.items()
        ]

    def predictions(self, trial: Trial) -> Predictions:
        return Predictions(
            self.collection.select(trial.rows), (*self.classes,), trial.probabilities
        )

    def ask(self, model: Model, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A model's answers, with a column for each of the task's classes."""
        found, unsure = model.answer(vectors)
        columns = {name: number for number, name in enumerate(self.classes)}
        probabilities = np.zeros((len(vectors), len(columns)), dtype=np.float32)
        probabilities[:, [columns[name] for name in model.classes]] = found
        return probabilities, unsure

    @cached_property
    def from_names(self) -> Model | None:
        """The classifier that has seen no file, if every class has a name that can be read."""
        if self.learner.method == "auto":
            with suppress(GraphshotError):
                return self.fit(NO_ROWS, NO_ROWS)
        return None

    def _baselines(self, train: np.ndarray, vectors: np.ndarray) -> dict[str, np.ndarray]:
        widths, labels, count = self.collection.widths, self.labels[train], len(self.classes)
        known, asked = embed(self.collection.vectors[train], widths), embed(vectors, widths)
        weights = {
            "class-mean": unit_length(class_means(known, labels, count)),
            "ridge": ridge(known, labels, count),
        }
        seen = self.counts(train) > 0
        return {name: np.where(seen, asked @ rows.T, -np.inf) for name, rows in weights.items()}
