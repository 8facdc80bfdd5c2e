"""Training on a user's own classes, with whatever names and labels there are."""

from dataclasses import replace
from itertools import compress
from typing import Any, cast

import numpy as np

from graphshot.api.stores import load_current
from graphshot.api.training import independent, lists, pile
from graphshot.api.training.labels import gather_labels
from graphshot.api.training.options import TrainOptions
from graphshot.errors import GraphshotError
from graphshot.kg.adjacency import cosine_similarity
from graphshot.trainer.duplicates import find_duplicates
from graphshot.trainer.evaluation import protocols, verdict
from graphshot.trainer.evaluation.protocols import Estimate
from graphshot.trainer.evaluation.trials import NO_ROWS, Task
from graphshot.trainer.learner import Learner, Method
from graphshot.trainer.related import find_groups
from graphshot.trainer.results import Outcome
from graphshot.trainer.sketch import Sketch

TRAINING = {"method", "few_shot", "shots", "seeds"}
FLAGS = TRAINING | {"features", "dataset", "classes", "labels", "unlabelled", "device", "broker"}
"""The pile is used with or without ``unlabelled``. The last two extract any files that are new."""
SHOTS, DRAWS = 5, 10
MOST_CHECKED = 5000


def run(options: TrainOptions) -> Outcome:
    _check(options)
    stored = load_current(
        options.features,
        dataset=options.dataset,
        store=options.store,
        device=options.device,
        broker=options.broker,
    )
    found = gather_labels(
        stored, store=options.store, table=options.labels, classes=options.classes
    )
    if found.labels.has_ranges(found.collection):
        from graphshot.api.training import events

        return events.run(options, found)
    if independent.applies(found):
        return independent.run(options, found)
    labels = found.labels.names(found.collection)
    sketch = Sketch(found.collection)
    copies = find_duplicates(sketch, labels)
    duplicates = lists.duplicates(replace(found.collection, labels=labels), copies)
    if not found.classes and len(labels) > 2:
        options.allow_only(FLAGS - TRAINING, "files with no labels and no class names")
        return pile.propose_groups(found, duplicates)
    if not found.classes:
        raise GraphshotError(
            f"{stored.name} has no labels. Sort the files into a folder for each class, "
            "label them with --labels FILE, or name the classes with "
            "--classes FILE."
        )
    groups = find_groups(sketch, labels, copies)
    collection = replace(found.collection, labels=labels, groups=groups)
    learner = Learner(cast(Method, options.method or "auto"))
    task = Task(collection, found.classes, learner, owned=True)

    examples = NO_ROWS if options.few_shot is False else task.labelled
    model = task.fit(examples, task.pile)
    if not len(examples):
        estimate = protocols.without_examples(task)
    elif options.few_shot or options.shots:
        estimate = protocols.on_draws(task, options.shots or SHOTS, options.seeds or DRAWS)
    else:
        estimate = protocols.on_all_labels(task)
    held_out = task.predictions(estimate.trial) if estimate.trial else None

    # A test split leaves most labels unseen, so checking them takes a cross-validation as well.
    checked = estimate.trial if len(examples) else None
    if checked and not estimate.cross_validated and len(examples) <= MOST_CHECKED:
        checked = protocols.cross_validate(task)
    listed = [
        lists.labels_to_check(task.predictions(checked) if checked else None),
        duplicates,
    ]
    if len(task.pile) or (options.labels and options.labels.name == lists.LABEL_NEXT):
        listed.insert(1, lists.files_to_label(found, labels, model))
    return Outcome(
        _protocol(task, examples, estimate),
        estimate.scores,
        task.learner.method,
        model,
        held_out,
        _class_graph(task),
        notes=[
            *found.notes,
            *model.notes,
            *verdict.describe_groups(task, found.collection.groups),
            *verdict.describe_test(task, estimate, held_out),
        ],
        files={one.name: one.csv for one in listed},
        verdict=verdict.verdict(
            task, estimate, " ".join(pile.describe_pile(task, model, options.out))
        ),
        next_steps=[
            *listed[0].steps,  # Wrong labels come first, since they make a class look weak.
            *verdict.next_steps(task, estimate, held_out),
            *(step for one in listed[1:] for step in one.steps),
        ],
        galleries=[one.gallery for one in listed],
    )


def _check(options: TrainOptions) -> None:
    options.check_shots()
    if not options.few_shot and not options.shots:
        options.allow_only(FLAGS - {"seeds"}, "a test that draws no examples (--shots N does)")
    if options.method not in (None, "auto"):
        options.allow_only(FLAGS - {"unlabelled"}, f"{options.method}, unlike --method auto")


def _protocol(task: Task, examples: np.ndarray, estimate: Estimate) -> dict[str, Any]:
    counts, classes = task.counts(examples), np.array([*task.classes])
    protocol: dict[str, Any] = {
        "features": task.collection.name,
        "classes": len(classes),
        "examples": len(examples),
        "examples_a_class": {"fewest": int(counts.min()), "most": int(counts.max())},
        "groups": len(np.unique(task.groups[task.labelled])),
    }
    if len(task.pile):
        protocol["unlabelled_files_used"] = len(task.pile)
    protocol |= estimate.protocol | {"episodic": False}
    if trial := estimate.trial:
        protocol["test_classes"] = classes[task.counts(trial.rows) > 0].tolist()
        protocol |= {"test_files": len(trial.rows), "accuracy": "mean over the test classes"}
    return protocol | {"chance": 100 / len(classes)}


def _class_graph(task: Task) -> tuple[tuple[str, ...], np.ndarray] | None:
    """Classes are near where their examples look alike."""
    examples = task.examples(task.labelled)
    if examples.seen.sum() < 3:
        return None
    cosines = cosine_similarity(examples.means[examples.seen] - examples.centre)
    return (*compress(task.classes, examples.seen),), ((1 + cosines) / 2) ** 4
