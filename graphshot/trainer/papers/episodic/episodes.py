"""Drawing few-shot episodes, and scoring a method on them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.trainer.baselines import class_means

QUERIES_PER_CLASS = 15
MAX_DRAWS = 100_000_000


@dataclass(frozen=True)
class Tasks:
    """All that a method may see of some episodes. Items are row numbers."""

    classes: np.ndarray
    """Class numbers, of shape (episodes, ways)."""
    supports: np.ndarray
    """Of shape (episodes, ways, shots)."""
    queries: np.ndarray
    """Of shape (episodes, queries)."""

    def __getitem__(self, episodes: slice) -> "Tasks":
        return Tasks(self.classes[episodes], self.supports[episodes], self.queries[episodes])


Scorer = Callable[[Tasks], np.ndarray]
"""Gives logits of shape (episodes, queries, ways)."""


@dataclass(frozen=True)
class Episodes:
    tasks: Tasks
    answers: np.ndarray
    """Each query's place among its episode's classes, of shape (episodes, queries)."""
    fair: np.ndarray
    """False for a query that shares a group with a support of another class."""

    def __len__(self) -> int:
        return len(self.answers)

    def thinned(self, queries: int) -> Self:
        """Keep this many queries an episode, taking the classes in turn."""
        available = self.answers.shape[1]
        kept = np.arange(len(self) * min(queries, available)).reshape(len(self), -1) % available

        def thin(array: np.ndarray) -> np.ndarray:
            return np.take_along_axis(array, kept, axis=1)

        tasks = replace(self.tasks, queries=thin(self.tasks.queries))
        return replace(self, tasks=tasks, answers=thin(self.answers), fair=thin(self.fair))

    def compacted(self) -> tuple[np.ndarray, Self]:
        """The rows in use, and the same episodes with items numbered among those."""
        used = np.union1d(self.tasks.supports, self.tasks.queries)
        supports, queries = map(used.searchsorted, (self.tasks.supports, self.tasks.queries))
        return used, replace(self, tasks=Tasks(self.tasks.classes, supports, queries))


class Pool:
    """The items of some classes. An episode takes at most one item of a class's group."""

    def __init__(
        self, role: str, names: list[str], labels: np.ndarray, groups: np.ndarray, rows: np.ndarray
    ) -> None:
        """``labels`` index ``names``. They and ``groups`` number all items, not only ``rows``."""
        self.role, self.names, self.labels, self.groups = role, names, labels, groups
        self.rows = rows[np.lexsort((groups[rows], labels[rows]))]
        changes = np.diff(labels[self.rows], prepend=-1) | np.diff(groups[self.rows], prepend=-1)
        self._group_starts = np.flatnonzero(changes)
        self._group_sizes = np.diff(self._group_starts, append=len(rows))
        self.classes, self._first_groups, self.sizes = np.unique(
            labels[self.rows[self._group_starts]], return_index=True, return_counts=True
        )
        self._shares_groups = len(np.unique(groups[rows])) < len(self._group_starts)

    def means(self, vectors: np.ndarray) -> np.ndarray:
        """One row for each of the pool's classes."""
        places = np.searchsorted(self.classes, self.labels[self.rows])
        return class_means(vectors[self.rows], places, len(self.classes))

    def require(self, ways: int, shots: int) -> None:
        if ways > len(self.classes):
            raise GraphshotError(
                f"{ways} ways need {ways} {self.role} classes, but there are {len(self.classes)}. "
                "Lower --ways, or add classes."
            )
        if (size := self.sizes.min()) <= shots:
            raise GraphshotError(
                f"Class {self.names[self.classes[self.sizes.argmin()]]!r} has {size} independent "
                f"item(s), {shots + 1 - size} too few for {shots} shot(s) and a query (copies, and "
                "clips of one source, count once). Add items, or lower --shots."
            )

    def draw(
        self, count: int, ways: int, shots: int, seed: int, per_class: int = QUERIES_PER_CLASS
    ) -> Episodes:
        """Episodes with ``per_class`` queries a class, or as many as the smallest class allows."""
        self.require(ways, shots)
        per_class = min(per_class, int(self.sizes.min()) - shots)
        if count * ways * (shots + per_class) > MAX_DRAWS:
            raise GraphshotError(
                f"These episodes hold more than the limit of {MAX_DRAWS:,} items. "
                "Lower --episodes, --ways or --shots."
            )
        random = np.random.default_rng(seed)
        chosen = _distinct(random, np.full(count, len(self.classes)), ways).T
        groups = _distinct(random, self.sizes[chosen], shots + per_class)
        groups += self._first_groups[chosen]
        places = self._group_starts[groups]
        if len(self._group_starts) < len(self.rows):
            places += random.integers(self._group_sizes[groups])
        items = self.rows[places]
        supports = np.ascontiguousarray(items[:shots].transpose(1, 2, 0))
        queries = items[shots:].transpose(1, 0, 2).reshape(count, -1)
        fair = np.ones(queries.shape, dtype=bool)
        if self._shares_groups:
            query_groups = self.groups[queries]
            for support in self.groups[supports].reshape(count, -1).T:
                fair &= query_groups != support[:, None]
        answers = np.broadcast_to(np.tile(np.arange(ways), per_class), queries.shape)
        return Episodes(Tasks(self.classes[chosen], supports, queries), answers, fair)


def _distinct(random: np.random.Generator, sizes: np.ndarray, count: int) -> np.ndarray:
    """``count`` different numbers below each size, in random order, along a new first axis.

    Floyd's algorithm, whose cost does not depend on the sizes.
    """
    picks = np.empty((count, *sizes.shape), dtype=np.int32)
    for turn in range(count):
        top = sizes - count + turn
        pick = (random.random(sizes.shape) * (top + 1)).astype(np.int32)
        picks[turn] = np.where((picks[:turn] == pick).any(axis=0), top, pick)
    return random.permuted(picks, axis=0)


def predict(scorer: Scorer, tasks: Tasks, items_at_once: int = 2048) -> np.ndarray:
    """The class chosen for each query. Small batches keep their vectors in the CPU's cache."""
    step = max(items_at_once // (tasks.supports[0].size + tasks.queries[0].size), 1)
    starts = range(0, len(tasks.classes), step)
    return np.concatenate([scorer(tasks[start : start + step]).argmax(-1) for start in starts])


def accuracies(scorer: Scorer, episodes: Episodes) -> np.ndarray:
    """The share of each episode's queries that are labelled rightly."""
    right = (predict(scorer, episodes.tasks) == episodes.answers) & episodes.fair
    counted = episodes.fair.sum(axis=1)
    return right.sum(axis=1)[counted > 0] / counted[counted > 0]
