"""One run of the page: the labels, changes to them, and the work that follows each change."""

import math
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.kg.names import spelling
from graphshot.pipeline.collection import WHOLE_FILE
from graphshot.pipeline.labels import NO, UNKNOWN, YES, Journal, Label, Labels
from graphshot.pipeline.labels.folders import UnclearFoldersError
from graphshot.serve.labelling.files import Files
from graphshot.serve.labelling.fit import Fit
from graphshot.serve.labelling.fitting import refit
from graphshot.serve.labelling.follower import Follower
from graphshot.serve.labelling.moments import is_covered
from graphshot.serve.labelling.review import Review, review, save
from graphshot.workers.decoders import Decoders

REVIEW_AFTER_SECONDS = 1.5


@dataclass(frozen=True)
class Mark:
    """A file, or a span of one, and its class. "" is background, and None takes a label off."""

    id: str
    name: str | None = None
    start: float = 0
    end: float | None = None

    @property
    def span(self) -> tuple[float, float]:
        return self.start, math.inf if self.end is None else self.end


class Session:
    def __init__(self, files: Files, out: Path) -> None:
        self.files, self.out = files, out
        self.journal = Journal.open(files.store, files.pooled.name)
        self.skipped: frozenset[tuple[str, float]] = frozenset()
        self.fit, self.review = Fit(files.pooled, np.empty(0, int)), Review()
        self.fitted = -1
        """The journal's version that ``fit`` has learned."""
        self.unclear: list[str] = []
        """Folders that may or may not be classes."""
        self._folder_classes: list[str] = []
        self._places: dict[str, int] = {}
        self._writing, self._trainer = threading.Lock(), Decoders(1)
        self.fitter = Follower(self._refit, lambda: (self._version(), len(self.skipped)))
        self.reviewer = Follower(self._review, self._version, REVIEW_AFTER_SECONDS)
        self.fitter.catch_up()
        self.fitter.start()
        self.reviewer.start()

    def close(self) -> None:
        self._trainer.close()
        self.reviewer.close()
        self.fitter.close()

    @property
    def classes(self) -> dict[str, str]:
        """With their descriptions, in the order of their number keys."""
        renamed = self.journal.renamed
        names = filter(None, (renamed.get(name, name) for name in self._folder_classes))
        classes = dict.fromkeys(names, "") | self.journal.classes
        places = {name: self._places.setdefault(name, len(self._places)) for name in classes}
        return {name: classes[name] for name in sorted(classes, key=places.__getitem__)}

    def labels(self, keys: Iterable[str]) -> Labels:
        """What holds for these files right now, without waiting for the refit."""
        folders, renamed, said = self.fit.folders, self.journal.renamed, []
        for key in set(keys):
            said += self.journal.of(key)
            for row in self.files.rows(key):
                path, folder = str(self.files.pooled.paths[row]), str(self.files.pooled.labels[row])
                if path in folders and (name := renamed.get(folder, folder)):
                    said.append(Label(key, name, path=path, source="folder"))
        return Labels(said)

    def mark(
        self, marks: Sequence[Mark], accepted: Sequence[Mark] = (), skipped: Sequence[Mark] = ()
    ) -> tuple[list[str], int]:
        """Save marks in one step. Returns what would undo it, and how many were saved.

        An ``accepted`` guess gives way to a label that another tab has given since it was shown.
        """
        with self._writing:
            self.journal.refresh()
            marks = [
                *marks,
                *(m for m in accepted if not is_covered(self.journal.of(m.id), *m.span)),
            ]
            if gone := {mark.name for mark in marks if mark.name} - self.classes.keys():
                raise GraphshotError(f"The class {gone.pop()} was renamed or deleted meanwhile.")
            edits = [self._edit(mark) for mark in marks]
            add, remove = ([one for edit in edits for one in edit[side]] for side in (0, 1))
            changes = [self.journal.edit(add, remove)] if marks else []
            self.skipped |= {(mark.id, mark.start) for mark in skipped}
        return self._changed(changes), len(marks)

    def complete(self, key: str, complete: bool) -> list[str]:
        """Say whether all of a recording that has no range is background."""
        self.files.rows(key)
        return self._changed([self.journal.edit([Label(key, "", NO if complete else UNKNOWN)])])

    def add_classes(self, names: Iterable[str]) -> list[str]:
        with self._writing:
            new = (name for name in map(self.spelled, names) if name and name not in self.classes)
            return self._changed([*map(self.journal.describe, new)])

    def edit_class(self, old: str, name: str, description: str) -> list[str]:
        """Another class's name merges the two, and no name deletes the class."""
        with self._writing:
            if old not in (classes := self.classes):
                raise GraphshotError(f"The class {old} was renamed or deleted meanwhile.")
            name, changes = self.spelled(name, but=old), []
            if description != classes[old]:
                changes.append(self.journal.describe(old, description))
            if name != old:
                self._places.setdefault(name, self._places[old])  # It keeps its number key.
                changes.append(self.journal.rename(old, name))
        return self._changed(changes)

    def settle_folders(self, are_classes: bool) -> list[str]:
        rename = self.journal.rename
        return self._changed([rename(name, name if are_classes else "") for name in self.unclear])

    def undo(self, changes: Sequence[str]) -> list[str]:
        return self._changed([self.journal.undo(change) for change in reversed(changes)])

    def save(self) -> dict[str, str]:
        if not self.classes:
            raise GraphshotError("There is no model yet. Add some classes first.")
        return self._trainer.call(save, self.files.store.url, self.files.pooled.name, self.out)

    def spelled(self, name: str, but: str = "") -> str:
        """``Brush hair`` is the class ``brush_hair``, if there is one."""
        name = " ".join(name.split())
        same = (one for one in self.classes if one != but and spelling(one) == spelling(name))
        return next(same, name) if name else ""

    def _edit(self, mark: Mark) -> tuple[list[Label], list[Label]]:
        """The labels to add and to remove."""
        rows, said, span = self.files.rows(mark.id), self.journal.of(mark.id), mark.span
        inside = 0 <= mark.start < self.files.seconds[rows[0]] and mark.start <= span[1] < math.inf
        if span != WHOLE_FILE and not inside:
            raise GraphshotError("This range does not lie within a video.")
        remove, add = [one for one in said if (one.start, one.end) == span], []
        if mark.name is not None:
            add.append(Label(mark.id, mark.name, YES if mark.name else NO, *span))
            if mark.end is not None and not said:  # The rest of it is not background, as yet.
                add.append(Label(mark.id, "", UNKNOWN))
        elif mark.end is None:
            folders = {self.fit.folders.get(path, "") for path in self.files.pooled.paths[rows]}
            add += [Label(mark.id, name, UNKNOWN) for name in folders if name]
        return add, remove

    def _changed(self, changes: list[str]) -> list[str]:
        self.fitter.wake()
        self.reviewer.wake()
        return changes

    def _version(self) -> int:
        """Another server may be writing to the same journal."""
        with suppress(GraphshotError):  # The next write reports it.
            self.journal.refresh()
        return self.journal.version

    def _refit(self) -> None:
        version, pooled = self.journal.version, self.files.pooled
        try:
            fit = refit(self.files, self.journal, {key for key, _ in self.skipped}, self.fit)
            self.fit, self.unclear = fit, []
        except UnclearFoldersError as error:
            self.unclear = error.folders
            if not self.fit.folders:
                every = zip(pooled.paths.tolist(), pooled.labels.tolist(), strict=True)
                self.fit = replace(self.fit, folders={path: name for path, name in every if name})
        finally:
            rows = [self.files.row_of_path[path] for path in self.fit.folders]
            self._folder_classes, self.fitted = sorted(set(pooled.labels[rows].tolist())), version

    def _review(self) -> None:
        try:
            self.review = self._trainer.call(review, self.files.store.url, self.files.pooled.name)
        except GraphshotError as error:
            raise GraphshotError(
                f"The test failed ({error}). `graphshot train` says more."
            ) from error
