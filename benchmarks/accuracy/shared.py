"""Loading feature sets as learners, and printing Markdown tables."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from graphshot.api.stores import load_features
from graphshot.pipeline.collection import Collection, embed
from graphshot.pipeline.media import mostly_videos
from graphshot.trainer.auto.examples import Examples
from graphshot.trainer.auto.learner import Learner
from graphshot.trainer.auto.names import named_task
from graphshot.trainer.auto.protocols import without_examples
from graphshot.trainer.results import score_runs


def feature_sets(purpose: str | None) -> Iterator[Collection]:
    parser = argparse.ArgumentParser(description=purpose)
    parser.add_argument("store")
    parser.add_argument("features", nargs="*", default=[None])
    arguments = parser.parse_args()
    return (load_features(name, store=arguments.store) for name in arguments.features)


def learner_for(features: Collection) -> Learner:
    """A learner that holds every item as an example."""
    classes, labels = np.unique(features.labels, return_inverse=True)
    names = dict.fromkeys(classes.tolist(), "")
    task = named_task(
        names, features.settings, features.widths, mostly_videos(features.paths.tolist())
    )
    vectors = embed(features.vectors, features.widths)
    return Learner(task, Examples.of(vectors, labels, features.groups, len(classes)))


def without_names(learner: Learner) -> Learner:
    return replace(learner, task=replace(learner.task, names=()))


def with_names_of(learner: Learner, classes: np.ndarray) -> Learner:
    """Class number n takes the name of class number ``classes[n]``."""
    task = learner.task
    names = tuple(replace(n, weights=n.weights[classes], bias=n.bias[classes]) for n in task.names)
    spelled = tuple(task.classes[number] for number in classes)
    return replace(learner, task=replace(task, classes=spelled, names=names))


def only_classes(learner: Learner, classes: np.ndarray) -> Learner:
    """The task among some of the classes, given in rising order."""
    kept = learner.examples.select(np.isin(learner.examples.labels, classes))
    kept = replace(kept, labels=np.searchsorted(classes, kept.labels), class_count=len(classes))
    return replace(with_names_of(learner, classes), examples=kept)


def are_right(learner: Learner, train: Examples, test: Examples) -> np.ndarray:
    classifier = replace(learner, examples=train).fit().classifier
    return classifier.probabilities(test.vectors).argmax(axis=1) == test.labels


def by_names(learner: Learner) -> str:
    items = learner.examples
    unaided = replace(learner, examples=items.select(items.labels < 0))
    score = without_examples(unaided, items).scores[0]
    return f"{score.mean:.1f} ± {score.ci95:.1f}"


def cell(accuracies: Sequence[float]) -> str:
    score = score_runs("", accuracies)
    return f"{score.mean:.1f} ± {score.ci95:.1f}"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))
