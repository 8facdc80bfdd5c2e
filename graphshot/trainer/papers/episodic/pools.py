"""Dividing classes among training, validation and test."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import Collection
from graphshot.trainer.metrics import score_runs
from graphshot.trainer.papers.class_lists import read_class_lists
from graphshot.trainer.papers.episodic.episodes import Episodes, Pool, Scorer, accuracies
from graphshot.trainer.papers.episodic.options import EPISODES
from graphshot.trainer.papers.transfer.splits import choose_split, is_complete
from graphshot.trainer.results import Score

TUNING_EPISODES = 500
PAPER_QUERIES = 5
"""The paper's network builds a graph for each query, so it is tested on a few an episode."""
Accuracies = dict[str, np.ndarray]
"""One run's accuracy in each episode, by role: ``test``, and maybe ``validation``."""


@dataclass(frozen=True)
class Benchmark:
    """Disjoint sets of classes, and the seeded episodes on which every method is scored."""

    training: Pool | None
    validation: Pool | None
    test: Pool
    split: str
    ways: int
    shots: int
    count: int
    queries: int | None
    """In each episode. None gives each class 15, where it has as many."""

    @cached_property
    def episodes(self) -> dict[str, Episodes]:
        """By role: ``test``, and ``validation`` if there are classes for it."""
        pools = filter(None, [self.test, self.validation])
        drawn = {pool.role: pool.draw(self.count, self.ways, self.shots, seed=0) for pool in pools}
        return {role: e.thinned(self.queries) if self.queries else e for role, e in drawn.items()}

    @cached_property
    def tuning(self) -> Episodes | None:
        """Other episodes of the validation classes, on which settings are chosen."""
        if self.validation is None:
            return None
        return self.validation.draw(TUNING_EPISODES, self.ways, self.shots, seed=1)

    def accuracies(self, scorer: Scorer) -> Accuracies:
        return {role: accuracies(scorer, episodes) for role, episodes in self.episodes.items()}

    def describe(self) -> dict[str, Any]:
        pools = {"training": self.training, "validation": self.validation, "test": self.test}
        return {
            "episodic": True,
            "ways": self.ways,
            "shots": self.shots,
            "episodes": self.count,
            "queries_per_episode": self.episodes["test"].answers.shape[1],
            "chance": round(100 / self.ways, 2),
            "split": self.split,
            "classes": {role: len(pool.classes) if pool else 0 for role, pool in pools.items()},
            "test_classes": [self.test.names[number] for number in self.test.classes],
        }


def score_role(method: str, runs: Sequence[Accuracies], role: str, note: str = "") -> Score:
    """The interval is over episodes, or over the runs' seeds where that is wider."""
    by_run = np.array([run[role] for run in runs])
    samples = [by_run.mean(axis=0)]
    if len(runs) > 1:
        samples.append(by_run.mean(axis=1))
        means = ", ".join(f"{100 * mean:.2f}" for mean in samples[1])
        note = "; ".join(filter(None, [note, f"by seed: {means}"]))
    name = method if role == "test" else f"{method} ({role})"
    return max((score_runs(name, sample, note) for sample in samples), key=lambda s: s.ci95)


def make_benchmark(
    items: Collection,
    *,
    ways: int,
    shots: int,
    count: int = EPISODES,
    queries: int | None = None,
    split: str | None = None,
    learns: bool = True,
) -> Benchmark:
    """Use ``split`` (a name, file or folder), or else a data set's own, or else a seeded half.

    Where nothing ``learns``, no class needs to be set aside. Every item must have a label. Copies
    of test items are left out of the other classes.
    """
    if ways < 2 or shots < 1 or count < 2:
        raise GraphshotError("Pass at least 2 --ways, 1 --shots and 2 --episodes.")
    unique, numbers = np.unique(items.labels, return_inverse=True)
    names = unique.tolist()
    if ways > len(names):
        raise GraphshotError(
            f"{ways} ways need {ways} classes, but there are {len(names)}. "
            "Lower --ways, or add labelled classes."
        )
    placings = dict.fromkeys(zip(numbers.tolist(), items.splits.tolist(), strict=True))
    roles = np.array([role for _, role in sorted(placings)], dtype="U5")
    order = np.random.default_rng(0).permutation(len(names))
    by_class = len(roles) == len(names)
    if split and Path(split).is_dir():
        lists = read_class_lists(Path(split), names)
        roles = np.select([np.isin(unique, own) for own in lists.values()], list(lists), "")
    elif split or is_complete(items):
        given = choose_split(split, items)
        listed = [np.isin(unique, given.test), np.isin(unique, given.train)]
        validates = (roles == "val") if by_class else False
        split, roles = given.name, np.select([*listed, validates], ["test", "train", "val"], "")
    elif by_class and "test" in roles:
        split, roles = "official", np.where(roles == "", "train", roles)
    elif not learns or len(names) < ways + 2:
        split, roles = "all classes", np.full(len(names), "test")
    else:
        split, roles = "seeded half", np.where(order < max(ways, len(names) // 2), "test", "train")

    spare = np.flatnonzero(roles == "train")
    if "val" not in roles and len(spare) >= 2 * ways:
        roles[spare[np.argsort(order[spare])[: max(ways, len(spare) // 5)]]] = "val"
    group_numbers = np.unique(items.groups, return_inverse=True)[1]
    contents = np.unique(items.hashes, return_inverse=True)[1]

    def pool(role: str, title: str, least: int) -> Pool | None:
        rows = np.flatnonzero(roles[numbers] == role)
        if role != "test":
            rows = rows[~np.isin(contents[rows], contents[roles[numbers] == "test"])]
        enough = len(np.unique(numbers[rows])) >= least
        return Pool(title, names, numbers, group_numbers, rows) if enough else None

    if (test := pool("test", "test", 1)) is None:
        raise GraphshotError("The split has no test class. Pass a --split that lists some.")
    test.require(ways, shots)
    training, validation = pool("train", "training", 2), pool("val", "validation", ways)
    return Benchmark(training, validation, test, split, ways, shots, count, queries)
