"""Dividing the items between learning and testing, for one split and one seed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import Collection
from graphshot.trainer.papers.transfer.splits import Split

NO_ROWS = np.empty(0, dtype=np.intp)


@dataclass(frozen=True)
class Items:
    """A feature set's rows by class, with a number for each row's group."""

    rows: dict[str, np.ndarray]
    groups: np.ndarray

    @classmethod
    def of(cls, features: Collection) -> Self:
        names, labels = np.unique(features.labels, return_inverse=True)
        rows = np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])
        groups = np.unique(features.groups, return_inverse=True)[1]
        return cls(dict(zip(names.tolist(), rows, strict=True)), groups)

    def sharing_group(self, rows: list[np.ndarray]) -> np.ndarray:
        """A mask of the items that share a group with any of ``rows``."""
        return np.isin(self.groups, self.groups[np.concatenate([NO_ROWS, *rows])])

    def pick(self, rows: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
        """Up to ``count`` of the rows, from as many groups as possible."""
        shuffled = random.permutation(rows)
        is_repeat = np.ones(len(rows), dtype=bool)
        is_repeat[np.unique(self.groups[shuffled], return_index=True)[1]] = False
        return np.sort(shuffled[np.argsort(is_repeat, kind="stable")[:count]])


@dataclass(frozen=True)
class Draw:
    """Rows of the feature set, by class. No query shares a group with any other row here."""

    training: dict[str, np.ndarray]
    examples: dict[str, np.ndarray]
    """A few rows of every class; those of a test class are its supports. Empty at zero shots."""
    queries: dict[str, np.ndarray]

    @property
    def supports(self) -> dict[str, np.ndarray]:
        return {name: self.examples[name] for name in self.queries}


def draw(items: Items, split: Split, shots: int, seed: int) -> Draw:
    random = np.random.default_rng(seed)
    tested = {name: items.rows.get(name, NO_ROWS) for name in split.test}
    supports = {name: _supports(items, name, shots, random) for name in split.test if shots}
    queries = _without(tested, items.sharing_group(list(supports.values())))
    training = {name: items.rows[name] for name in split.train}
    training = _without(training, items.sharing_group(list(tested.values())))
    for name, rows in (training | (queries if shots else {})).items():
        if not len(rows):
            raise GraphshotError(
                f"Every item of {name} shares its source or its bytes with an item of a test "
                "class. Remove the copies, or pass another --split."
            )
    if not any(map(len, queries.values())):
        raise GraphshotError(
            "No test class has an item to test on. Pass another --split, or, to classify by names "
            "without a test, run `graphshot train --classes FILE` without --kg and --split."
        )
    examples = {name: items.pick(rows, shots, random) for name, rows in training.items() if shots}
    return Draw(training, examples | supports, queries)


def _without(rows: dict[str, np.ndarray], unwanted: np.ndarray) -> dict[str, np.ndarray]:
    return {name: own[~unwanted[own]] for name, own in rows.items()}


def _supports(items: Items, name: str, shots: int, random: np.random.Generator) -> np.ndarray:
    own = rows = items.rows.get(name, NO_ROWS)
    groups, sizes = np.unique(items.groups[rows], return_counts=True)
    if 0 < len(groups) <= shots:  # The supports would touch every group, so one is kept back.
        rows = rows[items.groups[rows] != groups[sizes.argmin()]]
    if len(rows) < shots:
        fewer = f"--shots {len(rows)}" if len(rows) else "--zero-shot"
        raise GraphshotError(
            f"{name} has too few items for {shots} shots: {len(own)} from {len(groups)} sources, "
            f"and one source is kept for testing. Add {shots - len(rows) + (not len(own))} more, "
            f"or pass {fewer}."
        )
    return items.pick(rows, shots, random)
