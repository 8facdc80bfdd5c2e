"""Testing a learner, with all its choices, on groups of files that it never saw."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import chunks, numbered
from graphshot.trainer.learner import BASELINES, Learner
from graphshot.trainer.learner.discriminant import baseline_scorer
from graphshot.trainer.learner.labelled import LabelledRows
from graphshot.trainer.linear import NEVER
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
class Task(LabelledRows):
    """A learner and its inputs."""

    learner: Learner = field(default_factory=Learner)

    @cached_property
    def pile(self) -> np.ndarray:
        """The unlabelled rows, of which the baselines can use none."""
        return np.flatnonzero(self.labels < 0) if self.learner.method == "auto" else NO_ROWS

    def fit(self, examples: np.ndarray, pile: np.ndarray) -> Model:
        return self.learner.fit_rows(self, examples, pile)

    def run(self, train: np.ndarray, test: np.ndarray) -> Trial:
        """The learner starts afresh, so that not even its calibration meets ``test``."""
        pile = np.random.default_rng(0).permutation(self.apart_from(self.pile, test))[:MOST_PILE]
        probabilities, unsure = self.ask(self.fit(train, pile), test)
        answers: dict[str, np.ndarray] = {self.learner.method: probabilities.argmax(axis=1)}
        if len(pile):
            answers[WITHOUT_PILE] = self.ask(self.fit(train, NO_ROWS), test)[0].argmax(axis=1)
        if len(train) and self.from_names:
            answers[NAMES_ONLY] = self.ask(self.from_names, test)[0].argmax(axis=1)
        known = self.examples(train)
        for method in [name for name in BASELINES if len(train) and name not in answers]:
            scorer = baseline_scorer(method, known).plus(NEVER * ~known.seen)
            found = (scorer(self.matrix[test[part]]).argmax(axis=1) for part in chunks(len(test)))
            answers[method] = np.concatenate([*found])
        if len(self.pile):
            answers.setdefault(WITHOUT_PILE, answers[self.learner.method])
        return Trial(test, probabilities, unsure, answers)

    def scores(self, trial: Trial) -> list[Score]:
        labels, groups = self.labels[trial.rows], self.groups[trial.rows]
        return [
            score_items(method, answers == labels, labels, groups, EXPLAINED.get(method, ""))
            for method, answers in trial.answers.items()
        ]

    def predictions(self, trial: Trial) -> Predictions:
        items = self.collection.without_vectors().select(trial.rows)
        return Predictions(items, (*self.classes,), trial.probabilities)

    def ask(self, model: Model, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A model's answers, with a column for each of the task's classes."""
        columns = numbered(model.classes, self.classes)
        probabilities = np.zeros((len(rows), len(self.classes)), np.float32)
        unsure = np.empty(len(rows), bool)
        for part in chunks(len(rows)):
            vectors = self.collection.vectors[rows[part]]
            probabilities[part, columns], unsure[part] = model.answer(vectors)
        return probabilities, unsure

    @cached_property
    def from_names(self) -> Model | None:
        """The classifier that has seen no file, if every class has a name that can be read."""
        if self.learner.method == "auto":
            with suppress(GraphshotError):
                return self.fit(NO_ROWS, NO_ROWS)
        return None
