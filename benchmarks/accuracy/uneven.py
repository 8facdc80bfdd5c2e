"""Uneven numbers of examples, classes with none, and unlabelled files."""

from dataclasses import replace

import numpy as np

from benchmarks.accuracy import shared
from graphshot.trainer.auto.examples import draw
from graphshot.trainer.auto.item_graph import ItemGraph
from graphshot.trainer.auto.learner import BASELINES, Learner

DRAWS = 10


def one_draw(learner: Learner, seed: int) -> dict[str, float]:
    """A third of each class is kept for the test. The rest serves as examples, or unlabelled."""
    items = learner.examples
    stock, test = draw(items, 2 * int(items.counts.min()) // 3, seed)
    half = np.random.default_rng(seed).permutation(items.class_count) % 2 == 0
    nameless, results = shared.without_names(learner), {}

    uneven = stock.select(half[stock.labels] | (stock.places < 1))
    rivals = {"auto": learner, "auto, numeric names": nameless}
    for name, rival in (rivals | {m: replace(learner, method=m) for m in BASELINES}).items():
        results[f"Half have one example, half all: {name}"] = shared.are_right(rival, uneven, test)

    five = stock.select(half[stock.labels] & (stock.places < 5))
    for name, train in (("auto", five), ("names only", five.select(five.places < 0))):
        right = shared.are_right(learner, train, test)
        results[f"Half have five, {name}: those"] = right[half[test.labels]]
        results[f"Half have five, {name}: the others"] = right[~half[test.labels]]

    rest = stock.select(stock.places > 0)
    graph = ItemGraph.over(replace(rest, labels=np.full(len(rest), -1)))
    for name, rival, shots in (("No example", learner, 0), ("One, numeric names", nameless, 1)):
        train = stock.select(stock.places < shots)
        results[name] = shared.are_right(rival, train, test)
        results[f"{name}, `--unlabelled`"] = shared.are_right(
            replace(rival, graph=graph), train, test
        )
    return {name: float(right.mean()) for name, right in results.items()}


def main() -> None:
    runs = {}
    for features in shared.feature_sets(__doc__):
        learner = shared.learner_for(features)
        runs[features.name] = [one_draw(learner, seed) for seed in range(DRAWS)]
    shared.header("Given", *runs)
    for case in next(iter(runs.values()))[0]:
        shared.row(case, *(shared.cell([one[case] for one in draws]) for draws in runs.values()))


if __name__ == "__main__":
    main()
