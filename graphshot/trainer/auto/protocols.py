"""The ways to estimate accuracy on a user's own labels."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from tqdm import tqdm

from graphshot.errors import GraphshotError
from graphshot.trainer.auto.evaluation import Trial, pool_trials, repeat_trials, run_trial
from graphshot.trainer.auto.evidence import total
from graphshot.trainer.auto.examples import Examples, Split, draw, folds
from graphshot.trainer.auto.learner import Learner
from graphshot.trainer.results import Score

ENOUGH_TESTED = 40_000


@dataclass(frozen=True)
class Estimate:
    protocol: dict[str, Any]
    trial: Trial | None = None
    scores: list[Score] = field(default_factory=list)


def on_all_labels(learner: Learner, splits: np.ndarray) -> Estimate:
    """The user's own test or validation files if they cover every class, else cross-validation."""
    examples = learner.examples
    for name in ("test", "val"):
        test = examples.select(splits[examples.rows] == name)
        train = examples.apart_from(test)
        if np.array_equal(test.seen, examples.seen) and np.array_equal(train.seen, examples.seen):
            trial = run_trial(learner, train, test)
            return Estimate({"evaluation": f"the files of the {name} split"}, trial, trial.scores())
    splitting = list(folds(examples))
    progress = tqdm(splitting, "Cross-validating", unit="fold", leave=False, disable=None)
    if pooled := pool_trials(learner, progress, ENOUGH_TESTED):
        protocol = {"evaluation": "nested cross-validation, by group", "folds": len(splitting)}
        return Estimate(protocol, pooled, pooled.scores())
    return _of_names(learner)


def _of_names(learner: Learner) -> Estimate:
    """With one example a class, names are all that can be tested."""
    task, examples = learner.task, learner.examples
    if not task.named.all() or examples.seen.sum() < 2:
        return Estimate({"evaluation": "none"})
    right = total(task.names).scores(examples.vectors).argmax(axis=1) == examples.labels
    [score] = Trial(examples, np.empty(0), np.empty(0), {"names only": right}).scores()
    return Estimate({"evaluation": "names only, on the examples"}, None, [score])


def without_examples(learner: Learner, labelled: Examples) -> Estimate:
    if not len(labelled):
        return Estimate({"evaluation": "none", "shots": 0})
    trial = run_trial(learner, learner.examples, labelled)
    protocol = {"evaluation": "names only, on all labelled files", "shots": 0}
    return Estimate(protocol, trial, trial.scores())


def on_draws(learner: Learner, shots: int, seeds: int) -> Estimate:
    progress = tqdm(range(seeds), "Drawing examples", unit="draw", leave=False, disable=None)
    trial, scores = repeat_trials(learner, (_draw(learner, shots, seed) for seed in progress))
    protocol = {"evaluation": "seeded draws of the examples, tested on the other groups"}
    scores = [replace(score, note="interval over draws") for score in scores if seeds > 1] or scores
    return Estimate(protocol | {"shots": shots, "draws": seeds}, trial, scores)


def _draw(learner: Learner, shots: int, seed: int) -> Split:
    examples = learner.examples
    train, test = draw(examples, shots, seed)
    for label in np.flatnonzero(examples.seen & ((train.counts < shots) | ~test.seen)):
        groups = len(set(examples.groups[examples.labels == label].tolist()))
        raise GraphshotError(
            f"The class {learner.task.classes[label]!r} has {examples.counts[label]} files in "
            f"{groups} groups: {max(1, shots - train.counts[label])} too few to take {shots} as "
            "examples and test on another group. Lower --shots, or train without it and --few-shot."
        )
    return train, test
