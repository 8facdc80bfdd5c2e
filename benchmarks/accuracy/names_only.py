"""Labelling a whole feature set from its class names alone, as one unlabelled pile."""

import os

import numpy as np

from benchmarks.accuracy import pile, shared
from graphshot.trainer.learner import Config, Learner
from graphshot.trainer.metrics import score_items


def main() -> None:
    shared.header("Data", "Method", "Accuracy")
    for rows in shared.feature_sets(__doc__):
        everything, models = np.arange(len(rows)), {"Names, without the pile": shared.fit(rows, [])}
        for graph in ("none", "fixed", "adaptive"):
            learner = Learner(config=Config(graph=graph))
            models[f"auto, graph {graph}"] = shared.fit(rows, [], everything, learner)
        for name, model in models.items():
            shared.row(rows.name, name, score_items("", shared.answers(model, rows)[0]))
        for name in pile.PEERS if "GRAPHSHOT_STATA" in os.environ else ():
            right = np.arange(len(rows)) < len(rows) * pile.peer(name, rows, [], everything)
            shared.row(rows.name, name, score_items("", right))


if __name__ == "__main__":
    main()
