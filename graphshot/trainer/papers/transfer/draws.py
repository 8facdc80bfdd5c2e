"""Dividing the rows between learning and testing, for one split and one seed."""

from dataclasses import dataclass

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.trainer.papers.transfer.splits import Split
from graphshot.trainer.splits import draw_shots, rank_within


@dataclass(frozen=True)
class Draw:
    """Classes are numbered as in ``split.classes``. No query shares a group with a labelled row."""

    labels: np.ndarray
    """For each row of the collection, its class if it may be learned from, and otherwise -1."""
    queries: np.ndarray
    answers: np.ndarray


def draw(labels: np.ndarray, groups: np.ndarray, split: Split, shots: int, seed: int) -> Draw:
    """``labels`` are all the rows' class numbers, or -1."""
    tested = labels >= len(split.train)
    learned, queries = (labels >= 0) & ~np.isin(groups, groups[tested]), np.flatnonzero(tested)
    if shots and tested.any():
        supports, queries = draw_shots(np.where(tested, labels, -1), groups, shots, seed)
        learned[supports] = True
    counts = np.bincount(labels[learned], minlength=len(split.classes))
    for name, count in zip(split.classes, counts.tolist(), strict=True):
        if name in split.test and count < shots:
            raise GraphshotError(
                f"{name} has too few items for {shots} shots: {count}, once one source is kept for "
                f"testing. Add more, or pass {f'--shots {count}' if count else '--zero-shot'}."
            )
        if not count and name in split.train:
            raise GraphshotError(
                f"Every item of {name} shares its source or its bytes with a test item. "
                "Remove the copies, or pass another --split."
            )
    if not len(queries):
        raise GraphshotError(
            "No test class has an item to test on. Pass another --split, or, to classify by names "
            "without a test, run `graphshot train --classes FILE` without --kg and --split."
        )
    return Draw(np.where(learned, labels, -1), queries, labels[queries])


def pick_examples(labels: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Up to ``count`` random rows of each class."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(labels >= 0))
    return np.sort(rows[rank_within(labels[rows]) < count])
