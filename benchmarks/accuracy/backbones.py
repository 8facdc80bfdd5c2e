"""Accuracy with every subset of a feature set's backbones."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from benchmarks.accuracy import shared
from graphshot.pipeline.collection import Collection, block_slices
from graphshot.trainer.auto.examples import draw

DRAWS = 10


def with_backbones(features: Collection, chosen: tuple[int, ...]) -> Collection:
    blocks = block_slices(features.widths)
    return replace(
        features,
        settings=tuple(features.settings[n] for n in chosen),
        widths=tuple(features.widths[n] for n in chosen),
        vectors=np.hstack([features.vectors[:, blocks[n]] for n in chosen]),
    )


def measure(features: Collection) -> list[str]:
    learner = shared.learner_for(features)
    items = learner.examples
    cells = [""]
    if learner.task.names:
        cells = [shared.by_names(learner)]
    for rival in (learner, shared.without_names(learner)):
        for shots in (1, 5):
            splits = (draw(items, shots, seed) for seed in range(DRAWS))
            cells.append(shared.cell([shared.are_right(rival, *one).mean() for one in splits]))
    return cells


def main() -> None:
    columns = ("Names only", "One", "Five", "One, numeric names", "Five, numeric names")
    shared.header("Data", "Backbones", *columns)
    for features in shared.feature_sets(__doc__):
        count = len(features.widths)
        for size in range(1, count + 1):
            for chosen in combinations(range(count), size):
                some = with_backbones(features, chosen)
                backbones = "+".join(one.backbone for one in some.settings)
                shared.row(features.name, backbones, *measure(some))


if __name__ == "__main__":
    main()
