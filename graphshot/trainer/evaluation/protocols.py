"""The ways to estimate accuracy on a user's own labels."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from tqdm import tqdm

from graphshot.errors import GraphshotError
from graphshot.trainer.evaluation.trials import NAMES_ONLY, NO_ROWS, Task, Trial, join_trials
from graphshot.trainer.metrics import class_weights, score_items, score_repeats
from graphshot.trainer.results import Score
from graphshot.trainer.splits import Split, draw_shots, grouped_folds

ENOUGH_TESTED = 40_000
LEARNING = 0.6
"""The nth source of each class removes about LEARNING / n of the errors."""
LEAST_KEPT = 0.75
"""The share of the user's training split that must be unrelated to their test split."""


@dataclass(frozen=True)
class Estimate:
    protocol: dict[str, Any]
    trial: Trial | None = None
    scores: list[Score] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    cross_validated: bool = False


def cross_validate(task: Task) -> Trial | None:
    """Answers for every labelled row that can be spared, until there are enough."""
    trials: list[Trial] = []
    folds = list(grouped_folds(task.labels, task.groups))
    for train, test in tqdm(folds, "Cross-validating", unit="fold", leave=False, disable=None):
        testable = test[task.counts(train)[task.labels[test]] > 0]
        if len(testable) and np.count_nonzero(task.counts(train)) > 1:
            trials.append(task.run(train, testable))
        if sum(len(trial.rows) for trial in trials) >= ENOUGH_TESTED:
            break
    return join_trials(trials) if trials else None


def on_all_labels(task: Task) -> Estimate:
    """The user's own test or validation files if they make a fair test, else cross-validation."""
    seen, notes = task.counts(task.labelled) > 0, []
    for name in ("test", "val"):
        held = task.collection.splits[task.labelled] == name
        test, rest = task.labelled[held], task.labelled[~held]
        if not all(np.array_equal(task.counts(rows) > 0, seen) for rows in (test, rest)):
            continue
        train = task.apart_from(rest, test)
        fair = len(train) >= LEAST_KEPT * len(rest) and np.array_equal(task.counts(train) > 0, seen)
        if len(train) < len(rest):
            notes.append(
                f"Your {name} split shares its sources with {len(rest) - len(train):,} of the "
                f"{len(rest):,} other labelled files, which would flatter a test. "
                + ("The test did not learn from those." if fair else "It was not used as one.")
            )
        if fair:
            trial, protocol = task.run(train, test), {"evaluation": f"your {name} split"}
            return Estimate(protocol, trial, task.scores(trial), notes)
    if pooled := cross_validate(task):
        protocol = {"evaluation": "cross-validation, with related files kept together"}
        scores = [_allow_for_all_labels(task, score) for score in task.scores(pooled)]
        return Estimate(protocol, pooled, scores, notes, cross_validated=True)
    if seen.sum() < 2 or not task.from_names:
        return Estimate({"evaluation": "none"}, notes=notes)
    # With nothing to spare, the names are all that can be tested.
    labels, groups = task.labels[task.labelled], task.groups[task.labelled]
    answers = task.ask(task.from_names, task.collection.vectors[task.labelled])[0].argmax(axis=1)
    score = score_items(NAMES_ONLY, answers == labels, labels, groups)
    return Estimate({"evaluation": "the names alone, on the examples"}, None, [score], notes)


def _allow_for_all_labels(task: Task, score: Score) -> Score:
    """A fold lacks one of a class's few sources, so the saved classifier may well do better."""
    if score.method == NAMES_ONLY:
        return score
    shares = np.bincount(task.groups[task.labelled], class_weights(task.labels[task.labelled]))
    sources_a_class = 1 / np.square(shares).sum() / np.count_nonzero(task.counts(task.labelled))
    high = score.high + (100 - score.high) * LEARNING / max(2, float(sources_a_class))
    return Score.between(score.method, score.mean, score.low, high, score.note)


def without_examples(task: Task) -> Estimate:
    if not len(task.labelled):
        return Estimate({"evaluation": "none", "shots": 0})
    trial = task.run(NO_ROWS, task.labelled)
    protocol = {"evaluation": "the names alone, on all labelled files", "shots": 0}
    return Estimate(protocol, trial, task.scores(trial))


def on_draws(task: Task, shots: int, seeds: int) -> Estimate:
    first, runs = None, []
    for seed in tqdm(range(seeds), "Drawing examples", unit="draw", leave=False, disable=None):
        trial = task.run(*_draw(task, shots, seed))
        first = first or trial
        runs.append({score.method: score for score in task.scores(trial)})
    return Estimate(
        {
            "evaluation": "random examples, tested on unrelated files",
            "shots": shots,
            "draws": seeds,
        },
        first,
        [score_repeats([run[name] for run in runs], one.note) for name, one in runs[0].items()],
        ["The draws only measure accuracy. The saved classifier uses every label."],
    )


def _draw(task: Task, shots: int, seed: int) -> Split:
    train, test = draw_shots(task.labels, task.groups, shots, seed)
    counts, drawn = task.counts(task.labelled), task.counts(train)
    for label in np.flatnonzero((counts > 0) & ((drawn < shots) | (task.counts(test) == 0))):
        groups = len(np.unique(task.groups[task.labels == label]))
        raise GraphshotError(
            f"The class {[*task.classes][label]!r} has {counts[label]} files in {groups} groups: "
            f"{max(1, shots - drawn[label])} too few to take {shots} as examples and test on "
            "another group. Lower --shots, or train without it and --few-shot."
        )
    return train, test
