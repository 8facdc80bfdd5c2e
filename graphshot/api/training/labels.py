"""Labels and groups from a CSV, laid over those that the folders gave."""

import unicodedata
from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import Collection, merge_groups
from graphshot.pipeline.lists import read_table
from graphshot.pipeline.spreadsheet import original_text

COLUMNS = ("path", "label", "group")
Listed = dict[int, tuple[str, str]]
"""The label and group that the CSV gives to each of the rows it lists."""


def _read_rows(path: Path) -> list[tuple[str, ...]]:
    """Each row's path, label and group."""
    table = read_table(path, COLUMNS[:2])
    rows = [tuple(original_text(row.get(column, "")) for column in COLUMNS) for row in table]
    if nameless := [label for name, label, _ in rows if label and not name]:
        raise GraphshotError(f"{path} has the label {nameless[0]!r} without a path. Add the path.")
    return [row for row in rows if row[0]]


def apply_labels(features: Collection, path: Path) -> tuple[Collection, Listed, list[str]]:
    """The relabelled items, the CSV's rows, and notes for the user. A blank label is no label."""
    listed, unknown = _match(features, path)
    listed = _respell(listed, features.classes)
    before = features.labels.tolist()
    given = {label for label, _ in listed.values()} - {""}
    # Folders named by day or by camera are not classes. A short list of corrections leaves them be.
    overruled = len(given) > 1 and given.isdisjoint(before) and any(before[row] for row in listed)
    labels = [""] * len(before) if overruled else before.copy()
    sources = [f"stored {group}" for group in features.groups.tolist()]
    for row, (label, group) in listed.items():
        labels[row] = label
        sources[row] = f"given {group.casefold().split()}" if group else sources[row]
    groups = merge_groups(sources, [f"stored {group}" for group in features.groups.tolist()])

    notes = [f"{path.name} lists {len(listed):,} of the {len(features):,} files."]
    if len(listed) < len(features):
        notes[0] += (
            " None of its labels is a folder's name, so the others count as unlabelled."
            if overruled
            else " The others keep their folders' labels, if any."
        )
    if unknown:
        notes.append(
            f"{len(unknown):,} of its paths have no features and were left out, such as "
            f"{unknown[0]}. Correct them, or run `graphshot extract` again."
        )
    return replace(features, labels=np.array(labels), groups=np.array(groups)), listed, notes


def _respell(listed: Listed, classes: list[str]) -> Listed:
    """Typed labels vary in case and spacing. A folder's spelling wins, and then the first row's."""

    def plain(text: str) -> str:
        words = " ".join(text.replace("_", " ").split())
        return words.casefold() if len(words) > 1 else text  # "A" and "a" may well be two classes.

    folders, spellings = set(classes), {plain(name): name for name in classes}
    return {
        row: (label if label in folders else spellings.setdefault(plain(label), label), group)
        for row, (label, group) in listed.items()
    }


def _match(features: Collection, path: Path) -> tuple[Listed, list[str]]:
    """The rows that name an item, and the paths that name none."""
    stored = [_parts(name) for name in features.paths.tolist()]
    root = _parts(features.root)
    exact = {parts: row for row, parts in enumerate(stored)}
    by_ending = defaultdict(list)
    for row, parts in enumerate(stored):
        for start in range(1, len(parts)):
            by_ending[parts[start:]].append(row)

    listed: Listed = {}
    unknown = []
    for name, label, group in _read_rows(path):
        parts = _parts(name)
        # A longer path must pass through the root: "test/1.jpg" is not the stored "1.jpg".
        inside = [parts, *(parts[n + 1 :] for n, part in enumerate(parts) if (part,) == root[-1:])]
        rows = [exact[one] for one in inside if one in exact][:1] or by_ending.get(parts, [])
        if len(rows) > 1:
            raise GraphshotError(
                f"{name} in {path} could be {features.paths[rows[0]]} or "
                f"{features.paths[rows[1]]}. Write its folder too."
            )
        if not rows:
            unknown.append(name)
        elif listed.setdefault(rows[0], (label, group)) != (label, group):
            raise GraphshotError(f"{path} has two different rows for {name}. Keep one.")
    if not listed:
        raise GraphshotError(
            f"No path in {path} is in the feature set {features.name}. "
            f"Write paths from the extracted folder down, as in {features.paths[0]}."
        )
    return listed, unknown


def _parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/")).parts
