"""Saying in plain words how good a classifier is, and what to do next."""

from collections.abc import Iterator

import numpy as np

from graphshot.trainer.evaluation.protocols import Estimate
from graphshot.trainer.evaluation.review import class_scores, overconfident_classes
from graphshot.trainer.evaluation.trials import NAMES_ONLY, WITHOUT_PILE, Task
from graphshot.trainer.metrics import calibration_error, score_items
from graphshot.trainer.results import Predictions, Score
from graphshot.wording import count, some

NEAR_CHANCE = 0.25
"""The part of the way from guessing to perfection below which a classifier is of little use."""
WIDE, WEAK, UNEVEN = 10, 80, 5
"""In percent: an interval's arm, a class's recall, and the gap between two kinds of accuracy."""
MOST_NAMED = 4


def _is_near_chance(score: Score, chance: float) -> bool:
    return score.mean - chance < NEAR_CHANCE * (100 - chance)


def verdict(task: Task, estimate: Estimate, pile: str = "") -> str:
    """A warning if one is due, what is known of the ``pile``, and then the test's result."""
    chance, warning = 100 / len(task.classes), ""
    if not estimate.trial:
        names = (f"The names alone get {score} percent right." for score in estimate.scores)
        return " ".join(["There are too few labels to test this classifier.", *names, pile]).strip()
    score, trial = estimate.scores[0], estimate.trial
    if _is_near_chance(score, chance):
        warning = "This classifier is little better than guessing."
    elif score.low <= chance:
        warning = "There are too few files to be sure that this classifier beats guessing."
    # Labels that were chosen for their doubt are no fair sample of the pile.
    files = "new files like the labelled ones" if pile else "new files"
    text = f"Expect {score} percent of {files} to get the right class"
    correct = trial.answers[score.method] == task.labels[trial.rows]
    by_file = score_items("", correct, groups=task.groups[trial.rows])
    if abs(by_file.mean - score.mean) >= UNEVEN:
        text += f" if every class counts the same, and {by_file} if every file does"
    return " ".join(filter(None, [warning, pile, f"{text}. Guessing gets {chance:.2g}."]))


def next_steps(task: Task, estimate: Estimate, held_out: Predictions | None) -> Iterator[str]:
    if not held_out:
        yield "Label at least two unrelated files of each class, so that accuracy can be tested."
        return
    score = estimate.scores[0]
    if _is_near_chance(score, 100 / len(task.classes)):
        yield "Look at the mistakes in the report: can you tell the classes apart yourself?"
        yield (
            "If you can, crop or trim the files to what matters, add examples from more sources, "
            "or try other features with `graphshot extract --backbone NAME`."
        )
        return
    weakest = class_scores(held_out)[0]
    if weakest.recall is not None and weakest.recall < WEAK:
        label = held_out.classes.index(weakest.label)
        mistakes = held_out.answers[(held_out.labels == label) & ~held_out.correct]
        yield (
            f"Add examples of {weakest.label}. Only {weakest.recall:.0f}% of its files are found, "
            f"and it is most often taken for {held_out.classes[np.bincount(mistakes).argmax()]}."
        )
    elif score.ci95 > WIDE:
        yield "Label files from more sources, which will narrow the interval."


def describe_groups(task: Task, given: np.ndarray) -> Iterator[str]:
    """``given`` holds the groups as they were before related files were looked for."""
    rows = task.labelled
    found, known = (len(np.unique(groups[rows])) for groups in (task.groups, given))
    if found < known:
        yield (
            f"Some files look related, as frames of one video or copies do, so the {len(rows):,} "
            f"labelled files count as {count(found, 'source')}. No test splits a source. "
            "To name the sources yourself, pass --labels with a group column."
        )


def describe_test(task: Task, estimate: Estimate, held_out: Predictions | None) -> Iterator[str]:
    yield from estimate.notes
    if not (trial := estimate.trial) or not held_out:
        yield (
            f"The accuracy of {task.learner.method} cannot be estimated. That takes two or more "
            "labelled files of a class, from different sources."
        )
        return
    classes = np.array([*task.classes])
    if len(untested := classes[task.counts(trial.rows) == 0]):
        yield (
            f"Accuracy cannot be estimated for {len(untested):,} of the {len(classes):,} classes, "
            f"which have no file to spare for a test: {some(untested.tolist())}."
        )
    baselines = trial.answers.keys() - {task.learner.method, NAMES_ONLY, WITHOUT_PILE}
    if baselines and not task.counts(task.labelled).all():
        yield "The baselines choose only among the classes with examples, which is an easier job."
    error = calibration_error(held_out.scores, held_out.correct, held_out.answers)
    yield (
        f"In the test, scores were on average {100 * error:.0f} points from how often they were "
        f'right, and {trial.unsure.mean():.0%} of the files came back "unsure".'
    )
    for name, score, precision in overconfident_classes(held_out)[:MOST_NAMED]:
        yield (
            f"Do not trust the scores of {name}: its answers score {score:.0%} on average, "
            f"and {precision:.0%} of them are right."
        )
