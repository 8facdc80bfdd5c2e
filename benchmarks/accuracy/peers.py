"""``auto`` beside easyfsl's methods, on the same features and 5-way episodes."""

from dataclasses import replace

import numpy as np
import torch
from easyfsl import methods

from benchmarks.accuracy import shared
from graphshot.pipeline.collection import unit_length
from graphshot.trainer.auto.examples import draw
from graphshot.trainer.auto.item_graph import ItemGraph
from graphshot.trainer.auto.learner import Learner

EPISODES, WAYS, QUERIES = 200, 5, 15
INDUCTIVE = ("PrototypicalNetworks", "SimpleShot", "Finetune")
TRANSDUCTIVE = ("BDCSPN", "LaplacianShot", "PTMAP", "TIM", "TransductiveFinetuning")


def one_episode(learner: Learner, shots: int, seed: int) -> dict[str, float]:
    random = np.random.default_rng(seed)
    classes = np.sort(random.choice(learner.examples.class_count, WAYS, replace=False))
    learner = shared.only_classes(learner, classes)
    support, rest = draw(learner.examples, shots, seed)
    rest = rest.select(random.permutation(len(rest)))
    queries = rest.select(rest.places < QUERIES)
    graph = ItemGraph.over(replace(queries, labels=np.full(len(queries), -1)))
    right = {}
    for name, ours in (("auto", learner), ("auto, no names", shared.without_names(learner))):
        right[name] = shared.are_right(ours, support, queries)
        right[f"{name}, sees queries"] = shared.are_right(
            replace(ours, graph=graph), support, queries
        )
    known, asked = (torch.tensor(unit_length(part.vectors)) for part in (support, queries))
    for name in INDUCTIVE + TRANSDUCTIVE:
        peer = getattr(methods, name)()
        peer.process_support_set(known, torch.tensor(support.labels))
        label = name + ", sees queries" * (name in TRANSDUCTIVE)
        right[label] = peer(asked).argmax(dim=1).numpy() == queries.labels
    return {name: float(answers.mean()) for name, answers in right.items()}


def main() -> None:
    for features in shared.feature_sets(__doc__):
        learner = shared.learner_for(features)
        runs = [[one_episode(learner, k, seed) for seed in range(EPISODES)] for k in (1, 5)]
        shared.header(features.name, "1 example", "5 examples")
        for name in runs[0][0]:
            shared.row(name, *(shared.cell([one[name] for one in episodes]) for episodes in runs))


if __name__ == "__main__":
    main()
