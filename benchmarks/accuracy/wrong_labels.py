"""How many of the labels that were flipped at random end up in ``check-labels.csv``."""

from dataclasses import replace

import numpy as np

from benchmarks.accuracy import shared
from graphshot.trainer.evaluation.protocols import cross_validate
from graphshot.trainer.evaluation.review import wrong_labels
from graphshot.trainer.evaluation.trials import Task

SHARE, DRAWS = 0.08, 4


def one_draw(rows, seed: int) -> list[float]:
    random, classes = np.random.default_rng(seed), np.array(rows.classes)
    flipped = random.permutation(len(rows))[: round(SHARE * len(rows))]
    labels = np.searchsorted(classes, rows.labels)
    labels[flipped] += random.integers(1, len(classes), len(flipped))
    noisy = replace(rows, labels=classes[labels % len(classes)])
    task = Task(noisy, dict.fromkeys(rows.classes, ""))
    listed = [path for path, *_ in wrong_labels(task.predictions(cross_validate(task)))]
    found = np.isin(rows.paths[flipped], listed[: 4 * len(flipped) // 3])
    return [len(flipped), len(listed), 100 * found.mean()]


def main() -> None:
    shared.header("Data", "Flipped", "Listed", "Found, %")
    for rows in shared.feature_sets(__doc__):
        means = np.mean([one_draw(rows, seed) for seed in range(DRAWS)], axis=0)
        shared.row(rows.name, *(f"{mean:.0f}" for mean in means))


if __name__ == "__main__":
    main()
