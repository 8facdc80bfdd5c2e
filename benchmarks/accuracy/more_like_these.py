"""One class against a pile: is the ranking good, and do the stated precision and recall hold?

With --fit, print the ``CUT_WEIGHTS`` that suit these feature sets best.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit, logsumexp

from benchmarks.accuracy import shared
from graphshot.pipeline.collection import Collection, embed, unit_length
from graphshot.pipeline.labels.labels import UNKNOWN, YES
from graphshot.trainer.independent.calibration import best_thresholds, expected_precision_recall
from graphshot.trainer.independent.evaluation import mean_average_precision
from graphshot.trainer.independent.model import sigmoid
from graphshot.trainer.independent.search import CUT_WEIGHTS, rank, search
from graphshot.trainer.independent.space import Space
from graphshot.trainer.learner.names import name_scorers
from graphshot.trainer.learner.scorer import LinearScorer, total

CLASSES, EXAMPLES = 4, 10
SHARES = {"rare, 2%": 0.02, "10%": 0.1, "common, 40%": 0.4}
GIVEN = {
    "name only": (0, True),
    "1 example": (1, False),
    "3 examples": (3, False),
    "3 and the name": (3, True),
    "10 and the name": (10, True),
}


def searches(sets: list[Collection]) -> Iterator[tuple]:
    """The first rows are kept for examples. Where fewer are given, the rest are left out."""
    random = np.random.default_rng(0)
    for rows in sets:
        classes = random.permutation(rows.classes)[:CLASSES].tolist()
        video = rows.paths[0].endswith((".avi", ".mp4"))
        names = name_scorers(dict.fromkeys(classes, ""), rows.settings, rows.widths, video)
        for (number, label), (kind, share) in product(enumerate(classes), SHARES.items()):
            own, rest = (
                random.permutation(np.flatnonzero(side))
                for side in (rows.labels == label, rows.labels != label)
            )
            size = int(min((len(own) - EXAMPLES) / share, len(rest) / (1 - share)))
            found = max(1, round(share * size))
            pile = np.r_[own[EXAMPLES:][:found], rest[: size - found]]
            for given, (shots, named) in GIVEN.items():
                files = rows.select(np.r_[own[:shots], pile])
                files = replace(files, groups=files.hashes)
                answers = np.where(np.arange(len(files)) < shots, YES, UNKNOWN)
                name = LinearScorer(*(a[[number]] for a in vars(total(names)).values()))
                yield (
                    (given, kind),
                    files,
                    answers,
                    name.times(named),
                    files.labels[shots:] == label,
                )


def measure(files: Collection, answers: np.ndarray, name: LinearScorer, truth: np.ndarray) -> list:
    space, matrix, pile = Space.of(files), embed(files.vectors, files.widths), answers == UNKNOWN
    scorer, (low, high) = search(space, answers, files.groups, name)
    logits = scorer(matrix[pile]).astype(np.float64)
    plain = (
        name(matrix) if pile.all() else matrix @ unit_length(matrix[~pile].mean(axis=0))[:, None]
    )
    order = np.argsort(-logits[:, 0])
    chances = sigmoid(logits[order])
    stated = np.hstack(expected_precision_recall(chances))
    real = np.column_stack(expected_precision_recall(truth[order]))
    cut = max(0, int(np.sum(chances >= best_thresholds(chances))) - 1)
    precise, thorough = max(0, np.sum(stated[:, 0] >= 0.9) - 1), np.argmax(stated[:, 1] >= 0.9)
    return [
        *(mean_average_precision(one, 1 * truth[:, None])[0] for one in (logits, plain[pile])),
        *np.abs(stated[cut] - real[cut]),
        real[precise, 0] if stated[0, 0] >= 0.9 else np.nan,
        real[thorough, 1],
        low <= truth.sum() <= high,
    ]


def fit_weights(sets: list[Collection]) -> np.ndarray:
    """The likeliest weights, where each search's true labels count as eight of each kind."""
    cases = []
    for _, files, answers, name, truth in searches(sets):
        space = Space.of(files)
        scorer, cuts = rank(space, answers, files.groups, name)
        logits = cuts.slopes * (space.scores(scorer)[answers == UNKNOWN] - cuts.cuts)
        fits = log_expit(np.where(truth[:, None], logits, -logits)).sum(axis=0)
        cases.append((cuts, fits * min(1, 8 / truth.sum())))

    def loss(weights: np.ndarray) -> float:
        odds = ((cuts.evidence @ weights + cuts.log_prior, fits) for cuts, fits in cases)
        return np.mean([logsumexp(own) - logsumexp(own + fits) for own, fits in odds])

    return minimize(loss, CUT_WEIGHTS, tol=0.01).x.round(2)


def main() -> None:
    if fitting := "--fit" in sys.argv:
        sys.argv.remove("--fit")
    sets = shared.feature_sets(__doc__)
    if fitting:
        print(fit_weights(sets))
    else:
        report(sets)


def report(sets: list[Collection]) -> None:
    runs = [(case, measure(*job)) for case, *job in searches(sets)]
    errors = (
        "Precision off by",
        "Recall off by",
        "Precision at a stated 90",
        "Recall at a stated 90",
    )
    shared.header("Case", "Average precision", "Cosine", *errors, "Count within its interval")
    for name in (*GIVEN, *SHARES):
        columns = np.array([values for case, values in runs if name in case]).T
        means = (f"{100 * np.nanmean(column):.0f}" for column in columns[2:])
        shared.row(name, *map(shared.cell, columns[:2]), *means)


if __name__ == "__main__":
    main()
