"""Labels, and what they say about each row of a collection."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import Collection

YES, NO, UNKNOWN = 1, 0, -1
SOURCES = ("folder", "page", "table")
"""Each overrules those before it."""
Stroke = tuple[np.ndarray, int | slice, int]
"""Rows, columns and the answer that they get."""


class Label(NamedTuple):
    """That a class is present in a file, or between two times of it."""

    hash: str
    name: str
    """The class. Empty, with ``NO`` or ``UNKNOWN``, for every class that is not named."""
    answer: int = YES
    start: float = 0.0
    end: float = math.inf
    path: str = ""
    """Keeps the label from the file's copies. Without it, the label follows the content."""
    source: str = "page"

    @property
    def is_range(self) -> bool:
        return self.start > 0 or self.end < math.inf


class Labels:
    def __init__(self, labels: Iterable[Label] = ()) -> None:
        self._by_file: dict[tuple[str, str], list[Label]] = defaultdict(list)
        for label in labels:
            self._by_file[label.hash, label.path].append(label)

    def __iter__(self) -> Iterator[Label]:
        return (label for labels in self._by_file.values() for label in labels)

    def of(self, content_hash: str, path: str) -> list[Label]:
        """The labels that hold for one file, with those of the strongest source last."""
        said = self._by_file.get((content_hash, ""), [])
        said = said + self._by_file.get((content_hash, path), [])
        if len(said) < 2:
            return said
        kept: list[Label] = []
        for source in SOURCES:
            new = [label for label in said if label.source == source]
            kept = [old for old in kept if not any(_overrules(one, old) for one in new)] + new
        return kept

    def each(self, collection: Collection) -> Iterator[list[Label]]:
        """The labels of each row's file."""
        return map(self.of, collection.hashes.tolist(), collection.paths.tolist())

    def each_beyond_folders(self, collection: Collection) -> Iterator[list[Label]]:
        """The same, for the rows that have more than their folder's label."""
        hashes = {label.hash for label in self if label.source != "folder"}
        files = zip(collection.hashes.tolist(), collection.paths.tolist(), strict=True)
        return (self.of(*file) for file in files if file[0] in hashes)

    def classes(self, collection: Collection) -> list[str]:
        return sorted({label.name for said in self.each(collection) for label in said} - {""})

    def has_ranges(self, collection: Collection) -> bool:
        return any(one.is_range for said in self.each_beyond_folders(collection) for one in said)

    def has_several(self, collection: Collection) -> bool:
        """Whether some file, or some moment of one, has two classes."""
        return any(map(_overlap, self.each_beyond_folders(collection)))

    def names(self, collection: Collection) -> np.ndarray:
        """Each row's one class, or "" if it has none."""
        names = []
        for path, said in zip(collection.paths.tolist(), self.each(collection), strict=True):
            if len(said) == 1 and said[0].source == "folder":
                names.append(said[0].name)
                continue
            present = sorted({label.name for label in said if label.answer == YES})
            if any(label.is_range for label in said):
                raise GraphshotError(
                    f"{path} is labelled with time ranges, and this needs one class for each "
                    "whole file. Cut the ranges out as clips, and label those."
                )
            if len(present) > 1:
                raise GraphshotError(
                    f"{path} has several labels ({', '.join(present)}), and this needs one "
                    "class for each file. Keep one label."
                )
            names.append(present[0] if present else "")
        return np.array(names, dtype=str)

    def matrix(self, collection: Collection, classes: Sequence[str]) -> np.ndarray:
        """``YES``, ``NO`` or ``UNKNOWN`` for each row's span and each class, as int8."""
        columns = {name: column for column, name in enumerate(classes)}
        files = defaultdict(list)
        hashes, paths = collection.hashes.tolist(), collection.paths.tolist()
        for row, file in enumerate(zip(hashes, paths, strict=True)):
            files[file].append(row)
        answers = np.full((len(collection), len(classes)), UNKNOWN, np.int8)
        for file, rows in files.items():
            if said := self.of(*file):
                answers[rows] = _answers(said, collection.spans[rows], columns)
        return answers


def _overrules(new: Label, old: Label) -> bool:
    """A file's class replaces all that a weaker source said, but ranges add to ranges."""
    if old.is_range and new.is_range:
        return (old.start, old.end) == (new.start, new.end)
    if new.answer == YES or (new.answer == NO and not new.name):
        return not new.is_range or old.answer == YES
    return new.name == old.name and not new.is_range


def _overlap(said: list[Label]) -> bool:
    ends: dict[str, float] = {}
    for label in sorted((one for one in said if one.answer == YES), key=lambda one: one.start):
        if any(end > label.start for name, end in ends.items() if name != label.name):
            return True
        ends[label.name] = max(label.end, ends.get(label.name, 0))
    return False


def _answers(said: list[Label], spans: np.ndarray, columns: dict[str, int]) -> np.ndarray:
    """A label covers a span if they share half of the shorter one. Less makes a border."""
    partly = any(not one.name and one.answer == UNKNOWN and not one.is_range for one in said)
    complete = not partly and any(one.answer == YES or not one.name for one in said)
    answers = np.full((len(spans), len(columns)), NO if complete else UNKNOWN, np.int8)
    starts, ends = spans.T
    general: list[Stroke] = []
    borders: list[Stroke] = []
    named: list[Stroke] = []
    for label in said:
        shared = np.minimum(ends, label.end) - np.maximum(starts, label.start)
        covered = shared >= np.minimum(ends - starts, label.end - label.start) / 2
        if not label.name and (label.is_range or label.answer == NO):
            inside = (starts >= label.start) & (ends <= label.end)
            general.append((inside if label.answer == NO else covered, slice(None), label.answer))
        elif label.answer == YES and label.is_range:
            general.insert(0, (covered & np.isfinite(ends), slice(None), NO))
        if (column := columns.get(label.name)) is not None:
            if label.answer == YES:
                borders.append((shared > 0, column, UNKNOWN))
            elif label.answer == NO:
                covered = (starts >= label.start) & (ends <= label.end)
            named.append((covered, column, label.answer))
    for rows, which, answer in (*general, *borders, *named):
        answers[rows, which] = answer
    return answers
