"""Laying the page's labels and a table's over those of the folders."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from graphshot.errors import BadFileError, GraphshotError
from graphshot.pipeline.collection import Collection
from graphshot.pipeline.groups import merge_groups
from graphshot.pipeline.labels.exports import read_sheets
from graphshot.pipeline.labels.folders import folders_that_are_no_classes
from graphshot.pipeline.labels.journal import Journal
from graphshot.pipeline.labels.labels import NO, UNKNOWN, YES, Label, Labels
from graphshot.pipeline.labels.paths import FileFinder
from graphshot.pipeline.labels.tables import Row, Sheet
from graphshot.pipeline.spreadsheet import to_csv

MISSING = re.compile(
    r"(?i:#n/a.*|#(nv|ref!|value!|name\?|div/0!|num!|null!)|-?nan|n/a|n\.a\.|<na>|null|unlabell?ed)"
    r"|NA|None|-1([.,]0+)?|[-–—]+"
)
"""What spreadsheets, pandas and scikit-learn write where there is no value."""


@dataclass(frozen=True)
class Gathered:
    collection: Collection
    """With the table's groups."""
    labels: Labels
    classes: dict[str, str]
    """Every class, sorted, with its description or ""."""
    notes: list[str]
    listed: dict[str, list[Row]]
    """The table's rows for each stored path."""

    def label_next(self, guesses: Mapping[int, tuple[str, float]]) -> bytes:
        """A sheet to fill in for these rows. The table's rows follow, so that one file has all."""
        picked = {str(self.collection.paths[row]): guess for row, guess in guesses.items()}
        folders = dict(
            zip(self.collection.paths.tolist(), self.collection.labels.tolist(), strict=True)
        )
        rows = []
        for path in picked | self.listed:
            said = self.listed.get(path, [])
            label = ";".join(dict.fromkeys(row.label for row in said if row.label))
            if said and all(row.label is None for row in said):
                label = folders[path]  # A blank would take the folder's label away.
            group = next((row.group for row in said if row.group), "")
            rows.append((path, label, group, *picked.get(path, ("", ""))))
        return to_csv([("path", "label", "group", "guess", "score"), *rows])


def gather(
    collection: Collection,
    journal: Journal | None = None,
    table: Path | None = None,
    classes: Mapping[str, str] | None = None,
    spelling: Callable[[str], str] = str.casefold,
) -> Gathered:
    """Names with one ``spelling`` are one class."""
    paths = collection.paths.tolist()
    hashes = dict(zip(paths, collection.hashes.tolist(), strict=True))
    folders = dict(zip(paths, collection.labels.tolist(), strict=True))
    described, renamed = (journal.classes, journal.renamed) if journal else ({}, {})
    sizes = Counter(filter(None, folders.values()))
    names = _Names([*sizes, *described], classes or {}, spelling)

    sheets = read_sheets(table, sizes) if table else []
    listed, notes = _match(sheets, collection) if table else ({}, [])
    names.expect(row.label for rows in listed.values() for row in rows if row.label)
    given = list(journal.labels()) if journal else []
    for path, rows in listed.items():
        for row in rows:
            for name, answer in names.parse(row.label or ""):
                new = name if name in described else renamed.get(name, name)
                if new or not name:
                    given.append(
                        Label(hashes[path], new, answer, row.start, row.end, path, "table")
                    )
    for name, description in (classes or {}).items():
        own = names.listed(name)
        described[own] = description or described.get(own, "")

    folders = {path: renamed.get(name, name) for path, name in folders.items()}
    # Renaming a folder's class, even to itself, says that it is one.
    vouched = {names.listed(name) for name in classes or {}}
    vouched |= {renamed[folder] for folder in sizes.keys() & renamed.keys()}
    dropped = _no_classes(Labels(given), folders, hashes, vouched) if given else set()
    blank = {path for path, rows in listed.items() if any(row.label is not None for row in rows)}
    blank -= {one.path for one in given if one.source == "table" and one.name}
    kept = {
        p: name for p, name in folders.items() if name and name not in dropped and p not in blank
    }
    labels = Labels(
        [*(Label(hashes[p], n, path=p, source="folder") for p, n in kept.items()), *given]
    )

    if on_page := len({one.hash for one in given if one.source == "page"} & {*hashes.values()}):
        notes.append(f"{on_page:,} files have labels from `graphshot label`.")
    if names.missing:
        counts = ", ".join(f"{word} ({count:,})" for word, count in names.missing.items())
        notes.append(f"These cells were read as no label: {counts}.")
    if any(name in dropped and path not in listed for path, name in folders.items()):
        notes.append(
            f"By your labels, some folders are not classes ({', '.join(sorted(dropped)[:9])}). "
            "Their other files count as unlabelled. If they are classes, list them with --classes."
        )
    if others := sum(path not in listed for path in kept) if table else 0:
        notes.append(f"{others:,} files that are not listed keep their folders' labels.")
    every = dict.fromkeys(labels.classes(collection), "") | described
    return Gathered(
        _grouped(collection, listed), labels, dict(sorted(every.items())), notes, listed
    )


class _Names:
    """Typed labels vary in case and spacing. A folder's spelling wins, and then the first row's."""

    def __init__(
        self, known: list[str], listed: Iterable[str], spelling: Callable[[str], str]
    ) -> None:
        self._exact, self._spelling = {*known, *listed}, spelling
        self._known = set(known)
        self._spellings = {spelling(name): name for name in reversed(known)}
        self._listed = set(listed)
        self._parsed: dict[str, list[tuple[str, int]]] = {}
        self._cells: set[str] = set()
        self.missing: Counter[str] = Counter()

    def expect(self, cells: Iterable[str]) -> None:
        self._cells = self._known | set(cells)

    def listed(self, name: str) -> str:
        """Two listed names stay two classes, however alike."""
        own = self._spellings.get(self._spelling(name), name)
        return name if name in self._known or own in self._listed else own

    def parse(self, cell: str) -> list[tuple[str, int]]:
        """``cat;!dog;fox?`` is yes, no and unknown. A bare ``!`` or ``?`` is for the rest."""
        if cell not in self._exact and MISSING.fullmatch(cell):
            self.missing[cell] += 1
            return []
        if cell not in self._parsed:
            self._parsed[cell] = [
                answer for part in self._split(cell) for answer in self._one(part)
            ]
        return self._parsed[cell]

    def _split(self, cell: str) -> list[str]:
        if cell in self._exact:
            return [cell]
        if re.fullmatch(r"""\[(\s*(['"].*['"]|\d+),?)*\]""", cell):  # A list, as pandas writes it.
            return [part.strip(" '\"") for part in cell[1:-1].split(",")]
        # A comma may be part of one name, as in "tench, Tinca tinca".
        commas = [part.strip() for part in cell.split(",")]
        if not re.fullmatch(r"[\d,]+", cell) and self._cells.intersection(commas) - {cell}:
            return commas
        return [part.strip() for part in re.split("[;|]", cell)]

    def _one(self, part: str) -> Iterator[tuple[str, int]]:
        name, answer = part, YES
        if part not in self._exact:
            if part.startswith("!"):
                name, answer = part[1:], NO
            elif part.endswith("?"):
                name, answer = part[:-1], UNKNOWN
        if name not in self._exact:
            name = re.sub(r"^(-?\d+)[.,]0+$", r"\1", " ".join(name.split()))
            if not part or MISSING.fullmatch(name):
                return
        if name and name not in self._known:
            first = self._spellings.setdefault(self._spelling(name), name)
            name = name if {name, first} <= self._listed else first
        yield name, answer


def _match(sheets: list[Sheet], collection: Collection) -> tuple[dict[str, list[Row]], list[str]]:
    """The rows for each stored path, and notes for the user."""
    paths = list(dict.fromkeys(collection.paths.tolist()))
    finder = FileFinder(paths, collection.root)
    listed: dict[str, list[Row]] = defaultdict(list)
    by_folder: dict[str, Row] = {}
    unknown: dict[str, None] = {}
    for sheet in sheets:
        for row in sheet.rows:
            if row.file.endswith(("/", "\\")) and (inside := finder.below(row.file)):
                by_folder |= dict.fromkeys(inside, row)
            elif path := finder.find(row.file, sheet.path, sheet.from_tool):
                listed[path].append(row)
            else:
                unknown[row.file] = None
    listed = {path: [row] for path, row in by_folder.items()} | listed
    source = sheets[0].path if len(sheets) == 1 else sheets[0].path.parent
    if not listed:
        raise GraphshotError(
            f"No path in {source} is in the feature set {collection.name}. "
            f"Write paths from the extracted folder down, as in {paths[0]}."
        )
    notes = [f"{source.name} lists {len(listed):,} of the {len(paths):,} files."]
    notes += dict.fromkeys(note for sheet in sheets for note in sheet.notes)
    if unknown:
        notes.append(
            f"{len(unknown):,} of its paths have no features and were left out, such as "
            f"{next(iter(unknown))}. Correct them, or run `graphshot extract` again."
        )
    if framed := [path for path, rows in listed.items() if any(row.in_frames for row in rows)]:
        listed |= {path: _in_seconds(listed[path], Path(collection.root, path)) for path in framed}
        notes.append("Frames were counted at each video's own rate, which frameRate must match.")
    return listed, notes


def _in_seconds(rows: list[Row], file: Path) -> list[Row]:
    from graphshot.pipeline.video.reader import open_video

    try:
        with open_video(file) as video:
            times = [*map(float, video.times), float(video.duration)]
    except BadFileError as error:
        raise GraphshotError(
            f"The labels of {file} count frames, so the video is needed, but: {error}. "
            "Put it back, or give start and end in seconds."
        ) from None
    last = len(times) - 1
    if late := [row for row in rows if row.in_frames and row.start >= last]:
        raise GraphshotError(
            f"{file} has {last:,} frames, but a label starts at frame {late[0].start + 1:,}. "
            "Set frameRate in Label Studio to the video's rate, and export again."
        )
    return [
        row._replace(start=times[int(row.start)], end=times[min(int(row.end), last)])
        if row.in_frames
        else row
        for row in rows
    ]


def _no_classes(
    given: Labels, folders: dict[str, str], hashes: dict[str, str], listed: set[str]
) -> set[str]:
    votes, recordings = [], set()
    for path, folder in folders.items():
        said = given.of(hashes[path], path)
        if names := {label.name for label in said if label.answer == YES}:
            votes.append((folder, names))
        if any(label.is_range for label in said):
            recordings.add(folder)
    # A folder of recordings with time ranges is a class only if a label says so.
    recordings -= {"", *listed, *(name for _, names in votes for name in names)}
    sizes = Counter(folder for folder in folders.values() if folder and folder not in recordings)
    votes = [(folder if folder in sizes else "", names) for folder, names in votes]
    return recordings | folders_that_are_no_classes(sizes, votes, listed)


def _grouped(collection: Collection, listed: dict[str, list[Row]]) -> Collection:
    """The table's groups, joined wherever they share a file, its bytes or a stored group."""
    pairs = [
        (path, "given " + re.sub(r"^(\d+)\.0$", r"\1", " ".join(row.group.casefold().split())))
        for path, rows in listed.items()
        for row in rows
        if row.group and not MISSING.fullmatch(row.group)
    ]
    if not pairs:
        return collection
    stored = dict(zip(collection.paths.tolist(), collection.groups.tolist(), strict=True))
    merged = merge_groups([group for _, group in pairs], [stored[path] for path, _ in pairs])
    joined = {stored[path]: group for (path, _), group in zip(pairs, merged, strict=True)}
    groups = [joined.get(group, group) for group in collection.groups.tolist()]
    return replace(collection, groups=np.array(groups))
