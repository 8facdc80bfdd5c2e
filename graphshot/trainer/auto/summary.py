"""Telling the user what ``auto`` chose, and how far its estimate reaches."""

from collections.abc import Iterator, Sequence

import numpy as np

from graphshot.kg.adjacency import cosine_similarity
from graphshot.pipeline.collection import unit_length
from graphshot.trainer.auto.evaluation import Trial
from graphshot.trainer.auto.evidence import total
from graphshot.trainer.auto.learner import Fit, Learner
from graphshot.trainer.metrics import calibration_error

LEAST_SHARE = 0.005
MOST_NAMED = 4


def describe_fit(learner: Learner, fit: Fit) -> Iterator[str]:
    task, examples = learner.task, learner.examples
    if not len(examples):
        sources = [one.source for one in task.names] + ["item graph"] * bool(learner.graph)
        yield f"With no examples, auto adds up: {', '.join(sources)}."
    elif learner.method == "auto" and fit.shares:
        shares = sorted(fit.shares.items(), key=lambda pair: -pair[1])
        chosen = ", ".join(f"{name} {share:.0%}" for name, share in shares if share > LEAST_SHARE)
        how = f"on {fit.held_out:,} held-out answers" if fit.held_out else "by its defaults"
        yield f"auto weighed its sources {how}: {chosen}."
    if len(examples) and (unseen := np.array(task.classes)[~examples.seen].tolist()):
        yield f"Known only by name, with no example: {some(unseen)}."
    if len(examples) and task.names and fit.name_trust < 0.2:
        yield "The class names do not match the examples, so they were all but ignored."
    if not fit.held_out:
        yield 'Scores and "unsure" use default settings: no example could be held out.'


def describe_trial(learner: Learner, trial: Trial | None) -> Iterator[str]:
    if trial is None:
        yield (
            f"The accuracy of {learner.method} cannot be estimated. That takes two or more "
            "labelled files of a class, from different groups."
        )
        return
    classes = np.array(learner.task.classes)
    if len(untested := classes[~trial.test.seen]):
        yield (
            f"Accuracy cannot be estimated for {len(untested):,} of the {len(classes):,} classes, "
            f"which have no file to spare for a test: {some(untested.tolist())}."
        )
    if len(learner.examples) and not learner.examples.seen.all():
        yield "The baselines choose only among the classes with examples, which is an easier job."
    error = calibration_error(trial.probabilities.max(axis=1), trial.correct[learner.method])
    yield (
        f"On held-out files the calibration error is {100 * error:.1f} points, "
        f'and {trial.unsure.mean():.0%} came back "unsure".'
    )


def some(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more


def class_graph(learner: Learner) -> tuple[tuple[str, ...], np.ndarray]:
    """Classes are near where their examples look alike and their names read alike."""
    task, examples = learner.task, learner.examples
    vectors = unit_length((examples.means - examples.centre) * examples.seen[:, None])
    if task.names:
        names = total(task.names).weights
        vectors += unit_length(names - names.mean(axis=0)) / 2
    return task.classes, ((1 + cosine_similarity(vectors)) / 2) ** 4
