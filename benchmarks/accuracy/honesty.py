"""Whether the estimate, the scores and "unsure" hold on files that were kept aside."""

from dataclasses import replace

import numpy as np

from benchmarks.accuracy import shared
from graphshot.trainer.auto import protocols
from graphshot.trainer.auto.examples import draw
from graphshot.trainer.auto.learner import Learner
from graphshot.trainer.metrics import calibration_error

DRAWS, SHOTS = 20, 5
COLUMNS = ("Estimate", "Its interval", "Kept aside", "Inside", "Calibration error")


def one_draw(learner: Learner, seed: int) -> list[float]:
    """Train on half of the classes. The other half are strangers."""
    items = learner.examples
    known = np.sort(np.random.default_rng(seed).permutation(items.class_count)[::2])
    strangers = items.select(~np.isin(items.labels, known)).vectors
    learner = shared.only_classes(learner, known)
    train, aside = draw(learner.examples, SHOTS, seed)
    learner = replace(learner, examples=train)
    estimate = protocols.on_all_labels(learner, np.full(len(items), "")).scores[0]
    classifier = learner.fit().classifier
    probabilities = classifier.probabilities(aside.vectors)
    right = probabilities.argmax(axis=1) == aside.labels
    return [
        estimate.mean,
        estimate.ci95,
        100 * right.mean(),
        100 * (abs(100 * right.mean() - estimate.mean) <= estimate.ci95),
        100 * calibration_error(probabilities.max(axis=1), right),
        100 * classifier.unsure(aside.vectors).mean(),
        100 * classifier.unsure(strangers).mean(),
    ]


def main() -> None:
    shared.header("Data", *COLUMNS, "Unsure: known", "Unsure: strangers")
    for features in shared.feature_sets(__doc__):
        learner = shared.learner_for(features)
        means = np.mean([one_draw(learner, seed) for seed in range(DRAWS)], axis=0)
        shared.row(features.name, *(f"{mean:.1f}" for mean in means))


if __name__ == "__main__":
    main()
