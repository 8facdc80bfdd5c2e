"""Training on a user's own classes, with whatever names and labels there are."""

from typing import Any, cast

import numpy as np

from graphshot.api.stores import load_features
from graphshot.api.training.labels import COLUMNS, Listed, apply_labels
from graphshot.api.training.options import TrainOptions
from graphshot.errors import GraphshotError
from graphshot.kg.names import read_classes
from graphshot.pipeline.collection import Collection, embed
from graphshot.pipeline.media import mostly_videos
from graphshot.pipeline.spreadsheet import to_csv
from graphshot.trainer.auto import protocols, summary
from graphshot.trainer.auto.examples import Examples
from graphshot.trainer.auto.item_graph import ItemGraph
from graphshot.trainer.auto.learner import Learner, Method
from graphshot.trainer.auto.names import add_classes
from graphshot.trainer.auto.preparation import make_learner
from graphshot.trainer.linear import LinearModel
from graphshot.trainer.results import Outcome, Predictions

SHOTS, DRAWS = 5, 10
LABEL_NEXT, SUGGESTIONS = "label-next.csv", 50


def run(options: TrainOptions) -> Outcome:
    _check(options)
    features = load_features(options.features, dataset=options.dataset, store=options.store)
    listed: Listed = {}
    notes: list[str] = []
    if options.labels:
        features, listed, notes = apply_labels(features, options.labels)
    learner, labelled = _pose(features, options)
    if not len(learner.examples):
        estimate = protocols.without_examples(learner, labelled)
    elif options.few_shot or options.shots:
        estimate = protocols.on_draws(learner, options.shots or SHOTS, options.seeds or DRAWS)
        notes.append("The draws only measure accuracy. The saved classifier uses every label.")
    else:
        estimate = protocols.on_all_labels(learner, features.splits)
    fit, trial = learner.fit(), estimate.trial
    notes += [*summary.describe_fit(learner, fit), *summary.describe_trial(learner, trial)]

    files, unlabelled = {}, len(features) - len(labelled)
    if learner.graph:
        files[LABEL_NEXT] = _label_next(features, learner.graph, fit.classifier, listed)
        notes.append(f"Fill in {LABEL_NEXT}, save it elsewhere, and pass it with --labels.")
    elif options.unlabelled:
        notes.append("Every file has a label, so --unlabelled changed nothing.")
    elif unlabelled:
        notes.append(f"{unlabelled:,} files have no label. Pass --unlabelled to learn from them.")

    predictions = None
    if trial:
        tested = features.select(trial.test.rows)
        predictions = Predictions(tested, learner.task.classes, trial.probabilities)
    return Outcome(
        _protocol(features, learner, estimate),
        estimate.scores,
        learner.method,
        fit.classifier,
        predictions,
        summary.class_graph(learner),
        notes,
        files,
    )


def _check(options: TrainOptions) -> None:
    options.check_shots()
    if options.recipe == "paper" or options.text_vectors or options.senses:
        raise GraphshotError(
            "--recipe paper, --text-vectors and --senses are for the papers' methods. "
            "Choose a graph with --kg, or leave them out."
        )


def _pose(features: Collection, options: TrainOptions) -> tuple[Learner, Examples]:
    """The learner, and the labelled items, which ``--zero-shot`` keeps from it."""
    listed = read_classes(options.classes) if options.classes else {}
    classes = add_classes(features.classes, listed)
    if len(classes) < 2:
        found = f"only the class {next(iter(classes))!r}" if classes else "no labels"
        raise GraphshotError(
            f"{features.name} has {found}, and training needs two classes. Sort the files into "
            "a folder for each class, label them with --labels FILE, or name the classes with "
            "--classes FILE."
        )
    numbers = {name: number for number, name in enumerate(classes)}
    labels = np.array([numbers.get(label, -1) for label in features.labels.tolist()])
    vectors = embed(features.vectors, features.widths)
    items = Examples.of(vectors, labels, features.groups, len(classes))
    learner = make_learner(
        classes,
        items.select((labels >= 0) & (options.few_shot is not False)),
        items.select(labels < 0) if options.unlabelled else None,
        settings=features.settings,
        widths=features.widths,
        video=mostly_videos(features.paths.tolist()),
        method=cast(Method, options.method or "auto"),
    )
    return learner, items.select(labels >= 0)


def _protocol(
    features: Collection, learner: Learner, estimate: protocols.Estimate
) -> dict[str, Any]:
    counts, classes = learner.examples.counts, np.array(learner.task.classes)
    protocol: dict[str, Any] = {
        "features": features.name,
        "classes": len(classes),
        "examples": len(learner.examples),
        "examples_a_class": {"fewest": int(counts.min()), "most": int(counts.max())},
    }
    if learner.graph:
        protocol["unlabelled_files_used"] = len(learner.graph.items)
    protocol |= estimate.protocol | {"episodic": False}
    if trial := estimate.trial:
        protocol["test_classes"] = classes[trial.test.seen].tolist()
        protocol |= {"test_files": len(trial.test), "accuracy": "mean over the test classes"}
    return protocol | {"chance": 100 / len(classes)}


def _label_next(
    features: Collection, graph: ItemGraph, classifier: LinearModel, listed: Listed
) -> bytes:
    """The files most worth labelling, then the rows of ``--labels``, so that one file has all."""
    picks = graph.worth_labelling(classifier, SUGGESTIONS).tolist()
    guesses = {
        row: (classifier.classes[scores.argmax()], round(float(scores.max()), 3))
        for row, scores in zip(
            picks, classifier.probabilities(features.vectors[picks]), strict=True
        )
    }
    rows = [
        (str(features.paths[row]), *listed.get(row, ("", "")), *guesses.get(row, ("", "")))
        for row in guesses | listed
    ]
    return to_csv([(*COLUMNS, "guess", "score"), *rows])
