"""The ways to estimate accuracy on a user's own labels."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from tqdm import tqdm

from graphshot.errors import GraphshotError
from graphshot.pipeline.devices import on_each_core
from graphshot.trainer.evaluation.trials import NAMES_ONLY, NO_ROWS, Task, Trial, join_trials
from graphshot.trainer.metrics import score_items, score_repeats
from graphshot.trainer.results import Score
from graphshot.trainer.splits import FOLDS, Split, draw_shots, grouped_folds, rank_within

ENOUGH_TESTED = 40_000
LEARNING = 0.6
"""The nth source of each class removes about LEARNING / n of the errors, and a fold lacks it."""
SHARED_TRAINING = 1.2
"""The folds' errors are correlated, most of all when files come from few sources."""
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
    folds: list[Split] = []
    for train, test in grouped_folds(task.labels, _bundles(task)):
        testable = test[task.counts(train)[task.labels[test]] > 0]
        if len(testable) and np.count_nonzero(task.counts(train)) > 1:
            folds.append((train, testable))
        if sum(len(test) for _, test in folds) >= ENOUGH_TESTED:
            break
    trials = on_each_core(lambda fold: task.run(*fold), folds)
    done = [*tqdm(trials, "Cross-validating", len(folds), unit="fold", leave=False, disable=None)]
    return join_trials(done) if done else None


def _sources(task: Task) -> float:
    """How many sources a typical class has. Small ones count for less (Kish's effective size)."""
    count = len(task.classes)
    pairs, sizes = np.unique((task.groups * count + task.labels)[task.labelled], return_counts=True)
    totals, squares = (np.bincount(pairs % count, sizes**power) for power in (1, 2))
    return float(np.median(totals[totals > 0] ** 2 / squares[totals > 0]))


def _bundles(task: Task) -> np.ndarray:
    """The groups, dealt into no more bundles than a typical class has sources.

    With more folds than that, the class under test would have fewer examples than its rivals.
    """
    if (count := max(2, round(_sources(task)))) >= FOLDS:
        return task.groups
    _, first, group, sizes = np.unique(task.groups[task.labelled], True, True, True)
    order, homes = np.argsort(-sizes, kind="stable"), task.labels[task.labelled][first]
    turns = rank_within(homes[order])[np.argsort(order)] % count
    bundles = task.groups.copy()
    bundles[task.labelled] = (homes * count + turns)[group]
    return bundles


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
        scores = [_widened(task, score) for score in task.scores(pooled)]
        return Estimate(protocol, pooled, scores, notes, cross_validated=True)
    if seen.sum() < 2 or not task.from_names:
        return Estimate({"evaluation": "none"}, notes=notes)
    # With nothing to spare, the names are all that can be tested.
    labels, groups = task.labels[task.labelled], task.groups[task.labelled]
    answers = task.ask(task.from_names, task.labelled)[0].argmax(axis=1)
    score = score_items(NAMES_ONLY, answers == labels, labels, groups)
    return Estimate({"evaluation": "the names alone, on the examples"}, None, [score], notes)


def _widened(task: Task, score: Score) -> Score:
    """Allow for what cross-validation hides: see ``LEARNING`` and ``SHARED_TRAINING``."""
    if score.method == NAMES_ONLY:
        return score
    sources, mean = _sources(task), score.mean
    counts = task.counts(task.labelled)
    stretch = SHARED_TRAINING if 2 * sources <= np.median(counts[counts > 0]) else 1
    low, high = (mean + stretch * (end - mean) for end in (score.low, score.high))
    high += (100 - high) * LEARNING / max(2, sources)
    return Score.between(score.method, mean, max(0, low), min(100, high), score.note)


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
