"""All the classes at once, on the official splits of the items.

No class is held out, so there is nothing to transfer, and the learner is that of a user's folder.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import Collection
from graphshot.trainer.learner import BASELINES, Learner, Method
from graphshot.trainer.metrics import score_items, score_repeats
from graphshot.trainer.papers.transfer.draws import official_part, pick_examples
from graphshot.trainer.papers.transfer.experiment import Experiment
from graphshot.trainer.results import Outcome, Predictions

SEEDS = 3
"""One for each official split."""


def is_all_way(split: str | None, features: Collection) -> bool:
    train, test = (features.labels[features.splits == part] for part in ("train", "test"))
    return split == "official" and bool(set(train) & set(test) - {""})


def train_all_way(experiment: Experiment) -> Outcome:
    options, features, classes = (
        experiment.options,
        experiment.features,
        experiment.features.classes,
    )
    shots, saved, scores = options.supports, options.method or "auto", defaultdict(list)
    methods: list[Method] = ["auto", *(BASELINES if shots else ())]
    if saved not in methods:
        raise GraphshotError(f"--split official has no --method {saved} here. Leave it out.")
    numbers, names = experiment.numbers(tuple(classes)), experiment.names(tuple(classes))
    for seed in tqdm(range(options.seeds or SEEDS), desc="Seeds", leave=False, disable=None):
        part = official_part(features, seed)
        is_test = (part == "test") & (numbers >= 0)
        pool = (part == "train") & ~np.isin(experiment.groups, experiment.groups[is_test])
        supports = pick_examples(np.where(pool, numbers, -1), shots, seed)
        counts = np.bincount(numbers[supports], minlength=len(classes))
        if counts.min() < shots:
            raise GraphshotError(
                f"{classes[counts.argmin()]} has {counts.min()} training items. Lower --shots."
            )
        labels = np.full_like(features.labels, "")
        labels[supports] = features.labels[supports]
        rows = (labels != "") | (options.unlabelled & (is_test | (numbers < 0)))
        given, test = replace(features, labels=labels).select(rows), features.select(is_test)
        described = {name: experiment.source.descriptions.get(name, "") for name in classes}
        answers: dict[str, np.ndarray] = {}
        for method in methods:
            model = Learner(method).fit(given, given.labels, described)
            probabilities = model.answer(test.vectors, test.hashes)[0]
            answers[method] = np.array(model.classes)[probabilities.argmax(axis=1)]
            if (seed, method) == (0, saved):
                kept, predictions = model, Predictions(test, model.classes, probabilities)
        if names is not None:
            answers["names"] = np.array(classes)[(experiment.vectors[is_test] @ names.T).argmax(1)]
        for name, own in answers.items():
            scores[name].append(score_items(name, own == test.labels, test.labels, test.groups))
    protocol = {
        "feature_set": features.name,
        "split": "official, all classes at once; the seeds take the official splits in turn",
        "shots": shots,
        "unlabelled": options.unlabelled,
        "seeds": options.seeds or SEEDS,
        "metric": "mean class accuracy; the interval covers the seeds and the test items",
        "chance": 100 / len(classes),
    }
    return Outcome(protocol, [*map(score_repeats, scores.values())], saved, kept, predictions)
