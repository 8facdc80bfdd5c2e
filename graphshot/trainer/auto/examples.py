"""Labelled items, and ways to set some aside that keep each group on one side."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from graphshot.trainer.baselines import class_means

FOLDS = 5


@dataclass(frozen=True)
class Examples:
    """Some rows of one shared matrix, so that taking a subset copies no vector."""

    matrix: np.ndarray
    """Vectors in which each backbone's block has unit length."""
    rows: np.ndarray
    labels: np.ndarray
    """Class numbers below ``class_count``, or -1 for unlabelled items."""
    groups: np.ndarray
    class_count: int

    @classmethod
    def of(
        cls, matrix: np.ndarray, labels: np.ndarray, groups: np.ndarray, class_count: int
    ) -> Self:
        """Every row of ``matrix``. Groups may be of any type."""
        numbers = np.unique(groups, return_inverse=True)[1]
        return cls(matrix, np.arange(len(matrix)), labels, numbers, class_count)

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, picks: np.ndarray) -> Self:
        return replace(
            self, rows=self.rows[picks], labels=self.labels[picks], groups=self.groups[picks]
        )

    def apart_from(self, others: "Examples") -> Self:
        return self.select(~np.isin(self.groups, others.groups))

    def joined(self, others: "Examples") -> Self:
        columns = ("rows", "labels", "groups")
        return replace(self, **{c: np.r_[getattr(self, c), getattr(others, c)] for c in columns})

    def sample(self, most: int) -> Self:
        """At most ``most`` items. The largest classes give theirs up first."""
        if len(self) <= most:
            return self
        order = np.random.default_rng(0).permutation(len(self))
        turns = self.select(order).places
        return self.select(np.sort(order[np.argsort(turns, kind="stable")[:most]]))

    @property
    def vectors(self) -> np.ndarray:
        return self.matrix[self.rows]

    @property
    def places(self) -> np.ndarray:
        """How many earlier items have each item's label."""
        return _places(self.labels)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=self.class_count)

    @cached_property
    def seen(self) -> np.ndarray:
        return self.counts > 0

    @cached_property
    def means(self) -> np.ndarray:
        """Of shape (classes, width); zero for a class without examples."""
        labels = np.full(len(self.matrix), -1)
        labels[self.rows] = self.labels
        return class_means(self.matrix, labels, self.class_count)

    @cached_property
    def centre(self) -> np.ndarray:
        """The mean of the class means, which a large class cannot pull its way."""
        return self.means.sum(axis=0) / max(1, int(self.seen.sum()))


Split = tuple[Examples, Examples]
"""Items to learn from, and items to test on."""


def _places(labels: np.ndarray) -> np.ndarray:
    """How many earlier entries have each entry's label."""
    order = np.argsort(labels, kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return places


def folds(examples: Examples) -> Iterator[Split]:
    """Cross-validation. An item is not tested where that leaves its class without an example."""
    _, first, group = np.unique(examples.groups, return_index=True, return_inverse=True)
    # Groups are dealt out class by class. One that spans classes goes by its rarest.
    rarest_last = np.argsort(-examples.counts[examples.labels], kind="stable")
    home = examples.labels[first]
    home[group[rarest_last]] = examples.labels[rarest_last]
    order = np.random.default_rng(0).permutation(len(first))
    order = order[np.argsort(home[order], kind="stable")]
    # With no more folds than groups in a class, even classes stay even in training.
    count = int(np.clip(np.bincount(home).max(initial=0), 2, FOLDS))
    fold = np.argsort(order)[group] % count
    for number in range(count):
        held = fold == number
        testable = held & examples.select(~held).seen[examples.labels]
        test = examples.select(testable)
        if len(test):
            yield examples.apart_from(test), test


def draw(examples: Examples, shots: int, seed: int) -> Split:
    """``shots`` examples of each class, from as many groups as still leave one to test on."""
    random = np.random.default_rng(seed)
    shuffled = examples.select(random.permutation(len(examples)))
    group = np.unique(shuffled.groups, return_inverse=True)[1]
    # One order of the groups serves all classes, so groups that span classes are used up together.
    turn = random.permutation(group.max() + 1)[group]
    picks = []
    for label in np.flatnonzero(examples.seen):
        own = np.flatnonzero(shuffled.labels == label)
        own = own[turn[own] < turn[own].max()]
        picks.append(own[np.lexsort((turn[own], _places(turn[own])))[:shots]])
    train = shuffled.select(np.concatenate(picks))
    return train, examples.apart_from(train)
