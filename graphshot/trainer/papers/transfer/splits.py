"""Which classes train and which are tested."""

import json
from collections import Counter
from collections.abc import Collection as Names
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import Collection
from graphshot.pipeline.lists import read_text
from graphshot.trainer.papers.class_lists import read_class_lists
from graphshot.trainer.papers.transfer.published_splits import (
    CLASS_COUNTS,
    DESCRIPTIONS,
    TEST_CLASSES,
)

NAMES = ("ghosh", "truze", "official", "validation", "half", "random", "rare")


@dataclass(frozen=True)
class Split:
    name: str
    train: tuple[str, ...]
    test: tuple[str, ...]
    exclude_pretraining: tuple[str, ...] | None = None
    """Pretraining classes to keep out of the graph. None keeps out the test classes' twins."""

    @property
    def classes(self) -> tuple[str, ...]:
        return self.train + self.test


def choose_split(
    name: str | None, features: Collection, seed: int = 0, described: Names[str] = ()
) -> Split:
    """A split by name or from a file, whose test classes may be merely ``described``.

    Only ``random`` depends on the seed.
    """
    if not (classes := features.classes):
        raise GraphshotError(
            f"{features.name} has no labels. Put the files in one folder a class and extract "
            "again, or run `graphshot train --classes FILE` without --kg and --split."
        )
    name = name or _default(features)
    if name in ("half", "random"):
        order = np.random.default_rng(seed if name == "random" else 0).permutation(classes)
        label = "a new seeded half for each seed" if name == "random" else "a seeded half"
        split = _rest_trains(label, classes, order[: len(classes) // 2].tolist())
    elif name == "rare":
        counts = Counter(features.labels.tolist())
        rarest = sorted(classes, key=counts.__getitem__)[: len(classes) // 2]
        split = _rest_trains("the half with the fewest items", classes, rarest)
    elif name in ("official", "validation"):
        split = _official(name, features)
    elif name in TEST_CLASSES:
        split = _published(name, features)
    else:
        split = _read(Path(name), classes, described)
    if len(split.train) < 2 or len(split.test) < 2:
        raise GraphshotError(
            f"The split ({split.name}) has {len(split.train)} training and {len(split.test)} test "
            "classes, and transfer needs two of each. Pass another --split, or, for a classifier "
            "of all your classes, run `graphshot train` without --kg and --split."
        )
    return split


def is_complete(features: Collection) -> bool:
    """Whether it has every class of UCF101 or HMDB51."""
    return len(features.classes) == CLASS_COUNTS.get(features.dataset)


def _default(features: Collection) -> str:
    if is_complete(features):
        return "ghosh"
    is_official = features.dataset == "mini-imagenet" and {"train", "test"} <= set(features.splits)
    return "official" if is_official else "half"


def _rest_trains(name: str, classes: Sequence[str], test: Sequence[str]) -> Split:
    return Split(name, tuple(sorted(set(classes) - set(test))), tuple(sorted(test)))


def _official(name: str, features: Collection) -> Split:
    train, test = (
        set(features.labels[features.splits == part].tolist()) - {""}
        for part in ("train", "test" if name == "official" else "val")
    )
    if train & test:
        raise GraphshotError(
            f"{features.name} is split by item, not by class. Pass --split half, or a split file."
        )
    return Split(name, tuple(sorted(train)), tuple(sorted(test)))


def _published(name: str, features: Collection) -> Split:
    if features.dataset not in TEST_CLASSES[name]:
        raise GraphshotError(
            f"The split {name} is for ucf101 and hmdb51, not {features.dataset}. "
            "Pass --split half, or a split file."
        )
    listed = TEST_CLASSES[name][features.dataset].split()
    test = sorted(set(listed) & set(features.classes))
    part = "" if is_complete(features) else f"; a subset with {len(test)} of {len(listed)} classes"
    return _rest_trains(f"{name} ({DESCRIPTIONS[name]}{part})", features.classes, test)


def _read(path: Path, classes: Sequence[str], described: Names[str]) -> Split:
    if not path.exists():
        raise GraphshotError(f"Unknown split {path}. Pass a file, or one of: {', '.join(NAMES)}.")
    if path.is_dir():
        lists = read_class_lists(path, classes)
        return Split(str(path), lists["train"], lists["test"])
    shape = '{"test": [class, …], "exclude_pretraining": [pretraining class, …]}'
    try:
        content = json.loads(read_text(path))
    except ValueError as error:
        raise GraphshotError(f"{path} is not JSON ({error}). Write {shape}.") from None
    if not (
        isinstance(content, dict)
        and {"test"} <= content.keys() <= {"test", "train", "exclude_pretraining"}
        and all(isinstance(names, list) for names in content.values())
    ):
        raise GraphshotError(f"{path} is not a split. Write {shape}.")
    lists = {key: tuple(sorted({*map(str, names)})) for key, names in content.items()}
    test = lists["test"]
    train = lists.get("train", tuple(name for name in classes if name not in test))
    require_known(test, [*classes, *described], f"{path} names the test class")
    require_known(train, classes, f"{path} names the training class")
    if both := sorted(set(train) & set(test)):
        raise GraphshotError(f"{path} both trains and tests on {both[0]!r}. Keep it in one list.")
    return Split(str(path), train, test, lists.get("exclude_pretraining"))


def require_known(names: Names[str], known: Names[str], context: str) -> None:
    for name in sorted(set(names) - set(known)):
        closest = ", ".join(map(repr, get_close_matches(name, known, cutoff=0)))
        raise GraphshotError(
            f"{context} {name!r}, which is not among the classes. The closest are {closest}."
        )
