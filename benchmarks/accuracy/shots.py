"""Accuracy without a pile: from names only, and with one and five examples a class."""

import numpy as np

from benchmarks.accuracy import shared
from graphshot.trainer.learner import BASELINES, Learner
from graphshot.trainer.metrics import score_items

DRAWS = 20


def main() -> None:
    shared.header("Data", "Examples", "auto", "Numeric names", "Wrong names", *BASELINES)
    for rows in shared.feature_sets(__doc__):
        by_names = shared.answers(shared.fit(rows, []), rows)[0]
        shared.row(rows.name, 0, score_items("", by_names), *[""] * 4)
        for shots in (1, 5):
            runs = []
            for seed in range(DRAWS):
                examples, rest = shared.draw(rows, shots, "even", seed)
                wrong = np.roll(rows.classes, 1 + seed % (len(rows.classes) - 1))
                rivals = [
                    (rows, shared.AUTO),
                    (shared.without_names(rows), shared.AUTO),
                    (shared.renamed(rows, wrong), shared.AUTO),
                    *((rows, Learner(method)) for method in BASELINES),
                ]
                runs.append(
                    [
                        shared.accuracy(shared.fit(one, examples, (), learner), one.select(rest))
                        for one, learner in rivals
                    ]
                )
            shared.row("", shots, *map(shared.cell, np.transpose(runs)))


if __name__ == "__main__":
    main()
