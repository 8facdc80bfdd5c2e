"""Testing a learner, with all its choices, on items that it never saw."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from graphshot.trainer.auto.evidence import total
from graphshot.trainer.auto.examples import Examples, Split
from graphshot.trainer.auto.learner import BASELINES, Learner, baseline
from graphshot.trainer.metrics import class_weights, score_items, score_runs
from graphshot.trainer.results import Score


@dataclass(frozen=True)
class Trial:
    """Answers for the items in ``test``."""

    test: Examples
    probabilities: np.ndarray
    unsure: np.ndarray
    correct: dict[str, np.ndarray]
    """By method, the learner's own first."""

    def joined(self, other: "Trial") -> "Trial":
        return Trial(
            self.test.joined(other.test),
            np.vstack([self.probabilities, other.probabilities]),
            np.r_[self.unsure, other.unsure],
            {method: np.r_[right, other.correct[method]] for method, right in self.correct.items()},
        )

    def scores(self) -> list[Score]:
        labels, groups = self.test.labels, self.test.groups
        return [score_items(name, right, labels, groups) for name, right in self.correct.items()]


def run_trial(learner: Learner, train: Examples, test: Examples) -> Trial:
    """The learner starts afresh, so its own cross-validation never meets ``test``."""
    graph = learner.graph and learner.graph.apart_from(test)
    student, vectors = replace(learner, examples=train, graph=graph), test.vectors
    classifier = student.fit().classifier
    probabilities = classifier.probabilities(vectors)
    answers = {learner.method: probabilities.argmax(axis=1)} | {
        method: scores.argmax(axis=1) for method, scores in _rivals(learner, train, vectors)
    }
    correct = {method: answer == test.labels for method, answer in answers.items()}
    return Trial(test, probabilities, classifier.unsure(vectors), correct)


def _rivals(
    learner: Learner, train: Examples, vectors: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    task = learner.task
    if learner.graph:
        plain = replace(learner, examples=train, graph=None).fit().classifier
        yield "auto without unlabelled files", plain.probabilities(vectors)
    if len(train):
        if task.named.all():
            yield "names only", total(task.names).scores(vectors)
        for method in BASELINES:
            if method != learner.method:
                yield method, baseline(method, train).scores(vectors)
    elif len(task.names) > 1:
        yield from ((one.source, one.scores(vectors)) for one in task.names)


def pool_trials(learner: Learner, splits: Iterable[Split], most: int) -> Trial | None:
    """Test on splits that share no test item, until ``most`` items are tested."""
    trials: list[Trial] = []
    for train, test in splits:
        trials.append(run_trial(learner, train, test))
        if sum(len(trial.test) for trial in trials) >= most:
            break
    return reduce(Trial.joined, trials) if trials else None


def repeat_trials(learner: Learner, splits: Iterable[Split]) -> tuple[Trial, list[Score]]:
    """The first trial, and each method's mean over all of them."""
    trials = (run_trial(learner, train, test) for train, test in splits)
    first = next(trials)
    runs = [_accuracies(first), *map(_accuracies, trials)]
    if len(runs) == 1:
        return first, first.scores()
    return first, [score_runs(method, [run[method] for run in runs]) for method in first.correct]


def _accuracies(trial: Trial) -> dict[str, float]:
    weights = class_weights(trial.test.labels)
    return {method: float(weights @ right) for method, right in trial.correct.items()}
