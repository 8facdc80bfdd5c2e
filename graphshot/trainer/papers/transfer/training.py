"""Every method on every seed of an experiment, and the classifier to save."""

from collections import defaultdict
from typing import Any

import numpy as np
from tqdm import tqdm

from graphshot.kg.kinetics_twins import KINETICS_TWINS
from graphshot.trainer.linear import LinearModel, softmax
from graphshot.trainer.metrics import score_repeats
from graphshot.trainer.papers.transfer.evaluation import Tally, paired_lead
from graphshot.trainer.papers.transfer.experiment import Experiment, Run
from graphshot.trainer.papers.transfer.figures import draw_class_accuracy, draw_updates
from graphshot.trainer.papers.transfer.methods import PROPAGATED, LinearHead
from graphshot.trainer.papers.transfer.options import GENERALISED
from graphshot.trainer.papers.transfer.recipes import TransferRecipe
from graphshot.trainer.results import Outcome, Predictions, Score
from graphshot.wording import some

SEEDS = 5
ADAPTIVE, FIXED = "adaptive-gcn", "gcn"
NOTES = {
    FIXED: "fixed graph, no triplet loss",
    "names": "the backbone's own text encoder, without a graph",
    PROPAGATED: "ridge, then label propagation over the unlabelled items",
}
ZERO_SHOT_NOTES = {
    "class-mean": "the means of the five nearest known classes",
    "ridge": "kernel ridge from the same class vectors",
}


def train_transfer(experiment: Experiment) -> Outcome:
    options = experiment.options
    saved = ADAPTIVE if options.method in (None, "auto") else str(options.method)
    tallies: dict[str, list[Tally]] = defaultdict(list)
    for seed in tqdm(range(options.seeds or SEEDS), desc="Seeds", leave=False, disable=None):
        run = experiment.run(seed)
        for name, method in _methods(experiment, run).items():
            head = tested = run.learner.fit(method)
            if options.protocol == GENERALISED:
                tested = run.over_all_classes(method, head)
            tallies[name].append(run.tally(tested))
            if (seed, name) == (0, ADAPTIVE):
                first, network = run, head.network
            if (seed, name) == (0, saved):  # Picking the best seed would use the test items.
                joint = run.over_all_classes(method, head) if tested is head else tested
    assert network
    seeds_alike = slice(1 if options.redraws_classes else None)
    by_class = {
        name: np.mean([t.by_class(len(first.split.test)) for t in tallies[name][seeds_alike]], 0)
        for name in (ADAPTIVE, FIXED)
    }
    nodes, order = network.problem.graph.nodes, np.arange(len(network.given[0]))
    order = np.roll(order, -network.problem.known)  # A report may draw only the first nodes.
    learned = np.mean(network.history[-1], axis=0)[order][:, order]
    return Outcome(
        protocol=_protocol(experiment, first, len(tallies[saved])),
        results=[_score(name, own, options.supports) for name, own in tallies.items()],
        method=saved,
        classifier=_classifier(experiment, first, saved, joint),
        predictions=_predictions(experiment, first, joint),
        class_graph=(tuple(nodes[row] for row in order), learned),
        notes=[*_leads(experiment, tallies), *_notes(experiment, first)],
        files={"accuracy-by-class.png": draw_class_accuracy(first.split.test, by_class)}
        | draw_updates(first, network),
    )


def _methods(experiment: Experiment, run: Run) -> dict[str, str | TransferRecipe]:
    simple = ["class-mean", "ridge"]
    simple += ["names"] * (run.learner.problem.names is not None)
    simple += [PROPAGATED] * experiment.options.unlabelled
    recipe = experiment.recipe
    return {ADAPTIVE: recipe, FIXED: recipe.fixed(), **{name: name for name in simple}}


def _score(method: str, tallies: list[Tally], shots: int) -> Score:
    note = (NOTES if shots else NOTES | ZERO_SHOT_NOTES).get(method, "")
    if len(tallies[0].parts) > 1:
        seen, unseen = 100 * np.mean([[part.accuracy for part in t.parts] for t in tallies], axis=0)
        note = f"training classes {seen:.1f}, test classes {unseen:.1f}"
    return score_repeats([tally.score(method) for tally in tallies], note)


def _leads(experiment: Experiment, tallies: dict[str, list[Tally]]) -> list[str]:
    options, ours = experiment.options, tallies[ADAPTIVE]
    by_seed = len(ours) > 1 and bool(options.supports or options.redraws_classes)
    if not by_seed and (options.protocol or len(np.unique(ours[0].labels)) < 2):
        return []
    leads = [
        f"{name} by {paired_lead(ours, theirs, by_seed)}"
        for name, theirs in tallies.items()
        if name != ADAPTIVE
    ]
    pairs = "seeds" if by_seed else "test classes"
    return [f"Paired over the {pairs}, {ADAPTIVE} leads {', '.join(leads)}."]


def _classifier(experiment: Experiment, run: Run, method: str, head: LinearHead) -> LinearModel:
    return LinearModel(
        method=method,
        classes=run.split.classes,
        settings=experiment.features.settings,
        widths=experiment.features.widths,
        centre=np.zeros(head.weights.shape[1], dtype=np.float32),
        weights=head.weights.astype(np.float32),
        bias=head.bias.astype(np.float32),
    )


def _predictions(experiment: Experiment, run: Run, joint: LinearHead) -> Predictions:
    """Among the classes that the protocol lets compete."""
    first = 0 if experiment.options.protocol == GENERALISED else len(run.split.train)
    rows = run.labels + len(run.split.train) >= first
    probabilities = softmax(run.logits(LinearHead(joint.weights[first:], joint.bias[first:]))[rows])
    items = experiment.features.without_vectors().select(run.rows[rows])
    return Predictions(items, run.split.classes[first:], probabilities)


def _protocol(experiment: Experiment, run: Run, seeds: int) -> dict[str, Any]:
    options, problem = experiment.options, run.learner.problem
    metric = "mean class accuracy"
    if options.protocol:
        metric = f"{options.protocol}: the harmonic mean of training and test classes' {metric}"
    return {
        "feature_set": experiment.features.name,
        "graphs": options.graphs,
        "recipe": options.recipe,
        "class_names": f"described in {options.classes}" if options.classes else "plain",
        "split": run.split.name,
        "test_classes": list(run.split.test),
        "training_classes": problem.training,
        "pretraining_classes": problem.known - problem.training,
        "shots": options.supports,
        "episodic": False,
        "test_items": len(run.rows),
        "unlabelled_items": len(run.learner.unlabelled),
        "seeds": seeds,
        "metric": f"{metric}; the interval covers the seeds and the test items",
        "chance": 100
        / len(run.split.classes if options.protocol == GENERALISED else run.split.test),
    }


def _notes(experiment: Experiment, run: Run) -> list[str]:
    source, options, split = experiment.source, experiment.options, run.split
    is_listed = source.features.dataset in (*KINETICS_TWINS, "kinetics400")
    untested = [split.test[label] for label in np.setdiff1d(range(len(split.test)), run.labels)]
    unused = sorted(source.descriptions.keys() - {*source.features.classes, *split.test})
    notes = {
        "V-KG was added, since that is how examples enter the graph.": (
            options.kg and options.supports and "v-kg" not in options.asked
        ),
        "V-KG was left out, since it needs examples of the test classes.": (
            "v-kg" in options.asked and not options.supports
        ),
        f"The classifier covers all {len(split.classes)} classes, which is harder than this test. "
        "`--split generalised:SPLIT` measures that.": options.protocol != GENERALISED,
        "There are too few training classes or items to calibrate its scores.": not run.rehearsal(),
        "The test items were read without their labels, and the test classes taken to be of "
        "similar size.": options.unlabelled,
        f"{len(split.exclude_pretraining or ())} pretraining classes match test classes. They are "
        "left out of the graph, but the backbone was trained on them.": split.exclude_pretraining,
        "A pretraining class that means a test class in other words stays in the graph and "
        'flatters the result. List such classes under "exclude_pretraining" in a split file.': (
            source.pretraining and not is_listed and not split.name.endswith(".json")
        ),
        f"With no items, these classes are not in the accuracy: {some(untested)}.": untested,
        f"These classes of {options.classes} have no items and are not test classes of the split, "
        f"so they were not used: {some(unused)}.": unused,
    }
    return [note for note, applies in notes.items() if applies]
