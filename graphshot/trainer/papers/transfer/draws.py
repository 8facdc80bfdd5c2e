"""Dividing the rows between learning and testing, for one split and one seed."""

from dataclasses import dataclass

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import Collection
from graphshot.pipeline.datasets import official_split
from graphshot.trainer.papers.transfer.published_splits import CLASS_COUNTS
from graphshot.trainer.papers.transfer.splits import Split
from graphshot.trainer.splits import draw_shots, grouped_folds, rank_within


@dataclass(frozen=True)
class Draw:
    """Classes are numbered as in ``split.classes``. No query shares a group with a labelled row."""

    labels: np.ndarray
    """For each row of the collection, its class if it may be learned from, and otherwise -1."""
    examples: np.ndarray
    """V-KG's rows: the test classes' supports, and as many of each training class."""
    queries: np.ndarray
    answers: np.ndarray


def draw(
    labels: np.ndarray,
    groups: np.ndarray,
    split: Split,
    shots: int,
    seed: int,
    held: np.ndarray | None = None,
) -> Draw:
    """``labels`` are all the rows' class numbers, or -1. ``held`` rows are tested in any class."""
    unseen = labels >= len(split.train)
    tested = unseen if held is None else unseen | (held & (labels >= 0))
    learned = (labels >= 0) & ~np.isin(groups, groups[tested])
    if shots and unseen.any():
        learned[draw_shots(np.where(unseen, labels, -1), groups, shots, seed)[0]] = True
    queries = np.flatnonzero(tested & ~np.isin(groups, groups[learned]))
    counts = np.bincount(labels[learned], minlength=len(split.classes))
    for number, (name, count) in enumerate(zip(split.classes, counts.tolist(), strict=True)):
        if number >= len(split.train) and count < shots:
            raise GraphshotError(
                f"{name} has too few items for {shots} shots: {count}, once one source is kept for "
                f"testing. Add more, or pass {f'--shots {count}' if count else '--zero-shot'}."
            )
        if not count and number < len(split.train):
            raise GraphshotError(
                f"Every item of {name} shares its source or its bytes with a test item. "
                "Remove the copies, or pass another --split."
            )
    if not unseen[queries].any():
        raise GraphshotError(
            "No test class has an item to test on. Pass another --split, or, to classify by names "
            "without a test, run `graphshot train --classes FILE` without --kg and --split."
        )
    known = np.where(learned, labels, -1)
    return Draw(known, pick_examples(known, shots, seed), queries, labels[queries])


def hold_out(labels: np.ndarray, groups: np.ndarray, split: Split) -> np.ndarray:
    """A mask of a fifth of the training classes' groups."""
    for _, rows in grouped_folds(np.where(labels < len(split.train), labels, -1), groups):
        return np.isin(np.arange(len(labels)), rows)
    raise GraphshotError("No training class has a second source to test on. Add items.")


def official_part(features: Collection, seed: int) -> np.ndarray:
    """``train``, ``test`` or neither for each row. The seeds take a benchmark's splits in turn."""
    number = seed % 3 + 1
    if number == 1 or features.dataset not in CLASS_COUNTS:
        return features.splits
    part = official_split(features.dataset, features.paths.tolist(), features.root, number)
    if "test" not in part:
        raise GraphshotError(
            f"{features.name} has no test item of official split {number}. Extract the whole data "
            f"set, or pass --seeds {seed}."
        )
    return part


def pick_examples(labels: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Up to ``count`` random rows of each class."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(labels >= 0))
    return np.sort(rows[rank_within(labels[rows]) < count])
