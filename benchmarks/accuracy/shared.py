"""Drawing jobs from labelled feature sets, and printing Markdown tables."""

import argparse
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graphshot.api.stores import load_features
from graphshot.pipeline.collection import Collection
from graphshot.trainer.learner import Learner
from graphshot.trainer.metrics import score_runs
from graphshot.trainer.model import Model
from graphshot.trainer.splits import rank_within

AUTO = Learner()


def feature_sets(purpose: str | None) -> list[Collection]:
    parser = argparse.ArgumentParser(description=purpose)
    parser.add_argument("store")
    parser.add_argument("features", nargs="*", default=[None])
    arguments = parser.parse_args()
    return [load_features(name, store=arguments.store) for name in arguments.features]


def draw(rows: Collection, shots: int, shape: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Examples of every class, and a pile of other rows.

    The pile is ``even``; or has a ``tail``, from all of one class down to a tenth of another; or
    holds only a ``few`` of the classes, a third.
    """
    random, count = np.random.default_rng(seed), len(rows.classes)
    order = random.permutation(len(rows))
    labels = random.permutation(count)[np.searchsorted(rows.classes, rows.labels[order])]
    ranks, sizes = rank_within(labels) - shots, np.bincount(labels) - shots
    if shape == "tail":
        sizes = np.maximum(3, sizes * np.geomspace(1, 0.1, count))
    elif shape == "few":
        sizes[max(2, count // 3) :] = 0
    return order[ranks < 0], order[(ranks >= 0) & (ranks < sizes[labels])]


def fit(rows: Collection, examples: np.ndarray, pile: Sequence = (), learner=AUTO) -> Model:
    """The learner sees the class names and the examples' labels, and no groups or paths."""
    given = rows.select(np.r_[examples, pile].astype(int))
    labels = np.where(np.arange(len(given)) < len(examples), given.labels, "")
    video = rows.paths[0].endswith((".avi", ".mp4"))
    hidden = replace(given, labels=labels, groups=given.hashes, paths=given.hashes)
    return learner.fit(hidden, labels, dict.fromkeys(rows.classes, ""), video)


def answers(model: Model, rows: Collection) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row: whether its best label is right, that label's score, and "unsure"."""
    scores, unsure = model.answer(rows.vectors, rows.hashes)
    return np.array(model.classes)[scores.argmax(axis=1)] == rows.labels, scores.max(axis=1), unsure


def accuracy(model: Model, rows: Collection) -> float:
    return float(answers(model, rows)[0].mean())


def renamed(rows: Collection, names: Sequence[str]) -> Collection:
    return replace(rows, labels=np.array(names)[np.searchsorted(rows.classes, rows.labels)])


def without_names(rows: Collection) -> Collection:
    return renamed(rows, [f"{number:04}" for number in range(len(rows.classes))])


def cell(accuracies: Sequence[float]) -> str:
    return str(score_runs("", accuracies))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))
