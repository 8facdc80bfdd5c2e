"""Every method on every seed of an experiment, and the classifier to save."""

from collections import defaultdict
from typing import Any

import numpy as np
from tqdm import tqdm

from graphshot.kg.kinetics_twins import KINETICS_TWINS
from graphshot.trainer.linear import LinearModel, softmax
from graphshot.trainer.metrics import score_repeats
from graphshot.trainer.papers.transfer.evaluation import Tally
from graphshot.trainer.papers.transfer.experiment import Experiment, Run
from graphshot.trainer.papers.transfer.figures import draw_class_accuracy, draw_updates
from graphshot.trainer.papers.transfer.methods import LinearHead, refine_on_queries
from graphshot.trainer.papers.transfer.recipes import TransferRecipe
from graphshot.trainer.results import Outcome, Predictions

SEEDS = 5
ADAPTIVE, FIXED, TRANSDUCTIVE = "adaptive-gcn", "gcn", "transductive"
NOTES = {
    FIXED: "fixed graph, no triplet loss",
    "names": "the backbone's own text encoder, without a graph",
    TRANSDUCTIVE: "the saved method, then moved to the unlabelled test items; not saved",
}
ZERO_SHOT_NOTES = {
    "class-mean": "the means of the five nearest known classes",
    "ridge": "kernel ridge from class vectors to classifiers",
}


def train_transfer(experiment: Experiment) -> Outcome:
    options = experiment.options
    saved = ADAPTIVE if options.method in (None, "auto") else str(options.method)
    tallies: dict[str, list[Tally]] = defaultdict(list)
    for seed in tqdm(range(options.seeds or SEEDS), desc="Seeds", leave=False, disable=None):
        current = experiment.run(seed)
        methods = _methods(experiment.recipe, current)
        fits = {name: current.learner.fit(method) for name, method in methods.items()}
        if options.unlabelled:
            fits[TRANSDUCTIVE] = refine_on_queries(fits[saved], current.queries)
        for name, fit in fits.items():
            tallies[name].append(current.tally(fit))
        if seed == 0:  # The first seed is saved: picking the best would use the test items.
            first, kept, adaptive = current, fits[saved].sharpened(), fits[ADAPTIVE].trained

    notes = NOTES | ({} if experiment.options.supports else ZERO_SHOT_NOTES)
    seeds_alike = slice(1 if options.split == "random" else None)
    by_class = {
        name: np.mean(
            [t.by_class(len(first.split.test)) for t in tallies[name][seeds_alike]], axis=0
        )
        for name in (ADAPTIVE, FIXED)
    }
    files = {"accuracy-by-class.png": draw_class_accuracy(first.split.test, by_class)}
    files |= draw_updates(adaptive, first.queries, first.labels) if adaptive else {}
    items = experiment.source.features.select(first.rows)
    return Outcome(
        protocol=_protocol(experiment, first, len(tallies[saved])),
        results=[
            score_repeats([t.score(name) for t in own], notes.get(name, ""))
            for name, own in tallies.items()
        ],
        method=saved,
        classifier=_classifier(experiment, first, saved, kept),
        predictions=Predictions(items, first.split.test, softmax(kept.logits(first.queries))),
        class_graph=_learned_graph(first, adaptive.history[-1][-1]) if adaptive else None,
        notes=_notes(experiment, first),
        files=files,
    )


def _methods(recipe: TransferRecipe, run: Run) -> dict[str, str | TransferRecipe]:
    simple = ["class-mean", "ridge", *([] if run.learner.problem.names is None else ["names"])]
    return {ADAPTIVE: recipe, FIXED: recipe.fixed(), **{name: name for name in simple}}


def _classifier(experiment: Experiment, run: Run, method: str, fit: LinearHead) -> LinearModel:
    features = experiment.source.features
    return LinearModel(
        method=method,
        classes=run.split.test,
        settings=features.settings,
        widths=features.widths,
        centre=np.zeros(fit.weights.shape[1], dtype=np.float32),
        weights=fit.weights,
        bias=fit.bias,
    )


def _learned_graph(run: Run, adjacency: np.ndarray) -> tuple[tuple[str, ...], np.ndarray]:
    """With the test classes first, since a report may draw only the first nodes."""
    problem = run.learner.problem
    rows = np.roll(np.arange(len(adjacency)), -problem.known)
    return tuple(problem.graph.nodes[row] for row in rows), adjacency[rows][:, rows]


def _protocol(experiment: Experiment, run: Run, seeds: int) -> dict[str, Any]:
    source, problem = experiment.source, run.learner.problem
    return {
        "feature_set": source.features.name,
        "graphs": source.options.graphs,
        "recipe": source.options.recipe,
        "split": run.split.name,
        "test_classes": list(run.split.test),
        "training_classes": problem.training,
        "pretraining_classes": problem.known - problem.training,
        "shots": experiment.options.supports,
        "episodic": False,
        "test_items": len(run.rows),
        "seeds": seeds,
        "metric": "mean class accuracy; the interval covers the seeds and the test items",
        "chance": 100 / len(run.split.test),
    }


def _notes(experiment: Experiment, run: Run) -> list[str]:
    source, split = experiment.source, run.split
    notes = [
        f"The classifier knows the {len(split.test)} test classes only. "
        "For one that covers all your classes, run `graphshot train` with no other flag."
    ]
    if source.options.kg and source.options.supports and "v-kg" not in source.options.asked:
        notes.append("V-KG was added, since that is how examples enter the graph.")
    if "v-kg" in source.options.asked and not source.options.supports:
        notes.append("V-KG was left out, since it needs examples of the test classes.")
    if split.exclude_pretraining:
        notes.append(
            f"{len(split.exclude_pretraining)} pretraining classes match test classes. They are "
            "left out of the graph, but the backbone was trained on them."
        )
    is_listed = source.features.dataset in (*KINETICS_TWINS, "kinetics400")
    if source.pretraining and not is_listed and not split.name.endswith(".json"):
        notes.append(
            "A pretraining class that means a test class in other words stays in the graph and "
            'flatters the result. List such classes under "exclude_pretraining" in a split file.'
        )
    if untested := [split.test[n] for n in np.setdiff1d(range(len(split.test)), run.labels)]:
        notes.append(f"With no items, these classes are not in the accuracy: {_list(untested)}.")
    if unused := sorted(source.descriptions.keys() - {*source.features.classes, *split.test}):
        notes.append(
            f"These classes of {source.options.classes} have no items and are not test classes of "
            f"the split, so they were not used: {_list(unused)}."
        )
    return notes


def _list(names: list[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if names[10:] else "")
