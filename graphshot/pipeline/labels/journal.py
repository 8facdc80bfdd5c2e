"""The labels given on the page: an append-only journal in the store.

``labels/<feature set>/000000.jsonl`` and its successors hold one change a line. A change gives new
values to some keys. It is appended by swapping the last segment for a longer one, so it is atomic
and ordered among all writers, and costs no more than a segment however long the journal is.
"""

import json
import math
import secrets
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from graphshot.errors import GraphshotError
from graphshot.pipeline.labels.labels import NO, UNKNOWN, YES, Label, Labels
from graphshot.pipeline.store.checks import group_metadata
from graphshot.pipeline.store.files import Files
from graphshot.pipeline.store.store import Store

SEGMENT_BYTES = 64_000
"""Part of the format: every reader and writer must agree on when a segment is full."""
Values = dict[str, dict[str, Any]]
"""``files``: hash to rows of (class, answer) or (class, answer, start, end). ``classes``: name to
description. ``renamed``: a folder's or table's label to its class. None removes a key."""


class Journal:
    """Safe to share between threads and processes. A write returns its id once it is durable."""

    def __init__(self, files: Files, name: str) -> None:
        self._files, self._folder = files, f"labels/{name}"
        self._lock = threading.RLock()
        self._segment, self._tail = 0, b""
        self._state: Values = {"files": {}, "classes": {}, "renamed": {}}
        self._changes: dict[str, tuple[Values, Values]] = {}
        self._undoable: dict[str, None] = {}
        self.refresh()

    @classmethod
    def open(cls, store: Store, name: str) -> Self:
        """A feature set's journal. The sets of one folder, by any backbone, share the first."""
        with store.files.explaining_errors():
            begun = store.files.names("labels")
        if begun and name not in begun:
            roots = {one.name: one.root for one in store.feature_sets() if one.root}
            name = next((o for o in begun if roots.get(o, "") == roots.get(name)), name)
        return cls(store.files, name)

    @property
    def version(self) -> int:
        """The number of changes read so far."""
        return len(self._changes)

    @property
    def classes(self) -> dict[str, str]:
        """The classes added or used here, oldest first, with their descriptions."""
        with self._lock:
            return dict(self._state["classes"])

    @property
    def renamed(self) -> dict[str, str]:
        """What the labels of folders and tables now stand for. "" is no class."""
        with self._lock:
            return dict(self._state["renamed"])

    def of(self, content_hash: str) -> list[Label]:
        return [Label(content_hash, *row) for row in self._state["files"].get(content_hash, ())]

    def labels(self) -> Labels:
        with self._lock:
            return Labels(label for file in self._state["files"] for label in self.of(file))

    def refresh(self) -> bool:
        """Read what other writers have added, and say whether there was anything."""
        with self._lock, self._files.explaining_errors():
            before = self.version
            while data := self._files.read(self._path):
                self._advance(data)
                if self._tail:
                    break
            return self.version > before

    def assign(self, classes: Mapping[str, str]) -> str:
        """Give each hash one class, in place of its labels here. "" removes them."""
        files = {file: [[name, YES]] if name else None for file, name in classes.items()}
        return self._write(lambda: self._with_classes(files))

    def edit(self, add: Iterable[Label] = (), remove: Iterable[Label] = ()) -> str:
        """Add and remove single labels in one step, such as to move a range's border."""
        added, removed = [(a.hash, _row(a)) for a in add], [(r.hash, _row(r)) for r in remove]

        def change() -> Values:
            files = {file: self._state["files"].get(file, []) for file, _ in added + removed}
            for file, row in removed:
                files[file] = [old for old in files[file] if old != row]
            for file, row in added:  # A new answer about a class and range replaces the old one.
                others = [old for old in files[file] if (old[0], old[2:]) != (row[0], row[2:])]
                files[file] = [*others, row]
            return self._with_classes({file: rows or None for file, rows in files.items()})

        return self._write(change)

    def describe(self, name: str, description: str = "") -> str:
        """Add a class, or change its description."""
        if not name.strip():
            raise GraphshotError("A class needs a name.")
        return self._write(lambda: {"classes": {name: description}})

    def rename(self, old: str, new: str) -> str:
        """Rename a class, a folder's too. A name in use merges two, and "" deletes the class."""

        def change() -> Values:
            files, classes, renamed = (self._state[k] for k in ("files", "classes", "renamed"))
            description = classes.get(new) or classes.get(old, "")
            return {
                "files": {
                    file: _renamed(rows, old, new) or None
                    for file, rows in files.items()
                    if any(row[0] == old for row in rows)
                },
                "classes": {old: None} | ({new: description} if new else {}),
                "renamed": {old: renamed.get(old, new)}
                | {name: new for name in renamed if renamed[name] == old},
            }

        if not old:
            raise GraphshotError("A class needs a name.")
        return self._write(change)

    def undo(self, change_id: str | None = None) -> str:
        """Take back a change, by default the last. What was changed again since then stays."""
        with self._lock:
            self.refresh()
            undone = change_id or next(reversed(self._undoable), "")
            if undone not in self._changes:
                raise GraphshotError("There is nothing to undo.")
            before, after = self._changes[undone]

            def change() -> Values:
                values = {
                    part: {k: v for k, v in old.items() if now.get(k) == after[part][k]}
                    for part, old in before.items()
                    for now in [self._state[part]]
                }
                if gone := {name for name, old in values.get("classes", {}).items() if old is None}:
                    files = self._state["files"] | values.get("files", {})
                    for name in gone & {row[0] for rows in files.values() for row in rows or ()}:
                        del values["classes"][name]
                return values

            return self._write(change, undoes=undone)

    @property
    def _path(self) -> str:
        return f"{self._folder}/{self._segment:06}.jsonl"

    def _with_classes(self, files: dict[str, Any]) -> Values:
        used = (row[0] for rows in files.values() for row in rows or ())
        new = {name: "" for name in used if name and name not in self._state["classes"]}
        return {"files": files, "classes": new} if new else {"files": files}

    def _write(self, change: Callable[[], Values], **facts: str) -> str:
        """``change`` is worked out again from the newer state if another writer came first."""
        change_id = secrets.token_hex(6)
        with self._lock, self._files.explaining_errors():
            if not self.version:
                self._files.swap("labels/zarr.json", None, group_metadata({}))
            while change_id not in self._changes:
                line = json.dumps(
                    {"id": change_id, **facts, "set": change()}, separators=(",", ":")
                )
                data = self._tail + line.encode() + b"\n"
                if self._files.swap(self._path, self._tail or None, data):
                    self._advance(data)
                elif not self.refresh():
                    raise self._damaged()
        return change_id

    def _advance(self, data: bytes) -> None:
        """Apply the lines that the current segment has gained."""
        try:
            if not data.startswith(self._tail):
                raise ValueError
            for change in json.loads(b"[%b]" % b",".join(data[len(self._tail) :].splitlines())):
                self._apply(change)
        except (ValueError, KeyError, TypeError):
            raise self._damaged() from None
        full = len(data) >= SEGMENT_BYTES
        self._segment, self._tail = self._segment + full, b"" if full else data

    def _apply(self, change: dict[str, Any]) -> None:
        before = {}
        for part, values in change["set"].items():
            state = self._state[part]
            before[part] = {key: state.get(key) for key in values}
            for key, value in values.items():
                if value is None:
                    state.pop(key, None)
                else:
                    state[key] = value
        self._changes[change["id"]] = before, change["set"]
        if "undoes" in change:
            self._undoable.pop(change["undoes"], None)
        else:
            self._undoable[change["id"]] = None

    def _damaged(self) -> GraphshotError:
        return GraphshotError(
            f"The labels in {self._files.url}/{self._path} are damaged, or were changed from "
            "outside. Restore that file, or remove its broken line, and start again."
        )


def _row(label: Label) -> list[Any]:
    answers = (YES, NO, UNKNOWN) if label.name else (NO, UNKNOWN)
    if label.answer not in answers or not 0 <= label.start <= label.end or label.start == math.inf:
        raise GraphshotError(f"{label} needs a class, and a start that is not after its end.")
    times = [float(label.start), float(label.end)] if label.is_range else []
    return [label.name, int(label.answer), *times]


def _renamed(rows: list[list[Any]], old: str, new: str) -> list[list[Any]]:
    """Where two merged classes disagree about a range, yes wins, and then unknown."""
    merged: dict[tuple[Any, ...], list[Any]] = {}
    for name, answer, *times in sorted(rows, key=lambda row: (NO, UNKNOWN, YES).index(row[1])):
        if name != old or new:
            name = new if name == old else name
            merged[name, *times] = [name, answer, *times]
    return list(merged.values())
