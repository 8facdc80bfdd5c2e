"""Accuracy over all classes with names only, and with one and five examples a class."""

from dataclasses import replace

import numpy as np

from benchmarks.accuracy import shared
from graphshot.trainer.auto.examples import draw
from graphshot.trainer.auto.learner import BASELINES

DRAWS = 20


def main() -> None:
    shared.header("Data", "Examples", "auto", "Numeric names", "Wrong names", *BASELINES)
    for features in shared.feature_sets(__doc__):
        learner = shared.learner_for(features)
        items, numbers = learner.examples, np.arange(learner.examples.class_count)
        shared.row(features.name, 0, shared.by_names(learner), *[""] * 4)
        for shots in (1, 5):
            runs = []
            for seed in range(DRAWS):
                wrong = np.roll(numbers, 1 + seed % (len(numbers) - 1))
                rivals = [
                    learner,
                    shared.without_names(learner),
                    shared.with_names_of(learner, wrong),
                    *(replace(learner, method=method) for method in BASELINES),
                ]
                split = draw(items, shots, seed)
                runs.append([shared.are_right(one, *split).mean() for one in rivals])
            shared.row("", shots, *map(shared.cell, np.transpose(runs)))


if __name__ == "__main__":
    main()
