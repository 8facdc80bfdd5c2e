"""Several labels for a picture: STORE holds the features of the multi-label set's pictures.

The settings were chosen on one half of the pictures, so the other half is the fair test.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.accuracy import shared
from graphshot.api.stores import load_features
from graphshot.api.training.labels import gather_labels
from graphshot.pipeline.collection import Collection, embed
from graphshot.pipeline.labels.labels import UNKNOWN
from graphshot.trainer.independent.evaluation import HeldOut, mean_average_precision, ridge
from graphshot.trainer.independent.learning import learn_independent
from graphshot.trainer.metrics import calibration_error

DRAWS, LABELLED = 10, 40


def one_draw(
    files: Collection, truth: np.ndarray, classes: dict[str, str], case: str, seed: int
) -> list[float]:
    random = np.random.default_rng(seed)
    order = random.permutation(len(files))
    examples, test = order[:LABELLED], order[LABELLED:]
    answers = np.full_like(truth, UNKNOWN)
    answers[examples] = truth[examples]
    if case == "half of the answers unknown":
        answers[random.random(answers.shape) < 0.5] = UNKNOWN
    if case == "new files":
        test = test[::2]
    given = examples if case == "no pile" else order
    given = np.setdiff1d(given, test) if case == "new files" else given
    pile, answers = files.select(given), answers[given]
    fit = learn_independent(pile, answers, classes)
    scores, truth = fit.model.probabilities(files.vectors[test]), truth[test]
    weights = ridge(embed(pile.vectors, files.widths), answers)
    plain = embed(files.vectors[test], files.widths) @ weights
    present, held_out = fit.model.present(scores), HeldOut.of(fit, pile, answers)
    assert held_out
    stated = held_out.score("", held_out.ranks)
    real = mean_average_precision(scores, truth)[0]
    return [
        real,
        mean_average_precision(plain, truth)[0],
        np.mean(2 * (present * truth).sum(axis=0) / (present + truth).sum(axis=0)),
        calibration_error(scores.ravel(), truth.ravel()),
        stated.mean / 100,
        stated.low <= 100 * real <= stated.high,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("labels", type=Path)
    arguments = parser.parse_args()
    found = gather_labels(load_features(None, store=arguments.store), table=arguments.labels)
    files, truth = found.collection, found.labels.matrix(found.collection, [*found.classes])
    order = np.random.default_rng(0).permutation(len(files))
    cases = [("test half", order[len(order) // 2 :]), ("all", order), ("new files", order)]
    cases += [("no pile", order), ("half of the answers unknown", order)]
    shared.header("Case", "mAP", "Ridge", "Mean F1", "Calibration error", "Stated mAP", "Covered")
    for case, rows in cases:
        job = files.select(rows), truth[rows], found.classes, case
        runs = np.array([one_draw(*job, seed) for seed in range(DRAWS)]).T
        means = (f"{100 * one.mean():.1f}" for one in runs[2:5])
        shared.row(case, *map(shared.cell, runs[:2]), *means, f"{runs[5].sum():.0f} of {DRAWS}")


if __name__ == "__main__":
    main()
