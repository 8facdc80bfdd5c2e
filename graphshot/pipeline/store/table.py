"""A table: one immutable zarr group with a row for each item of a feature set."""

import shlex
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from graphshot.pipeline.collection import WHOLE_FILE, Collection
from graphshot.pipeline.store.arrays import Matrix, decode_array, read_layout
from graphshot.pipeline.store.checks import DamagedError, checksum, read_attributes
from graphshot.pipeline.store.feature_set import FeatureSet
from graphshot.pipeline.store.files import Files
from graphshot.pipeline.store.rows import Vectors, clip_rows


class Table:
    """Checks all that it reads, and raises DamagedError at the first flaw."""

    def __init__(self, files: Files, description: FeatureSet) -> None:
        self.files, self.description = files, description
        self._folders = [description.table_path]
        self._matrices: dict[str, Matrix] = {}

    def features(self, by_path: bool = False) -> Collection:
        """``by_path`` gives a folder's files in one order, whenever each of them was added."""
        return self._features(by_path)[0]

    def clips(self, by_path: bool = False) -> Collection:
        files, rows = self._features(by_path)
        if not self.description.has_clip_vectors:
            return replace(files, spans=self._spans(rows))
        positions = clip_rows(self.counts, rows)
        repeated = files.without_vectors().select(np.arange(len(rows)).repeat(self.counts[rows]))
        vectors = self._take("clip_vectors", positions)
        return replace(repeated, vectors=vectors, spans=self._spans(positions))

    def _spans(self, positions: np.ndarray) -> np.ndarray:
        """A picture, or an imported clip without times, stands for its whole file."""
        return np.where(self.times[positions, 1:] > 0, self.times[positions], WHOLE_FILE)

    def _features(self, by_path: bool) -> tuple[Collection, np.ndarray]:
        about, names = self.description, ("path", "label", "group", "split", "hash")
        texts = [np.array(self.column(name).tolist(), dtype=str) for name in names]
        rows = np.arange(about.items)
        if by_path and about.root:
            rows = np.argsort(texts[0], kind="stable")
            texts = [column[rows] for column in texts]
        source = about.name, about.dataset, about.root, about.settings, about.widths
        paths, labels, groups, splits, hashes = texts
        vectors = self._take("vectors", rows)
        return Collection(*source, paths, labels, groups, splits, hashes, vectors), rows

    def read(self, rows: np.ndarray) -> Vectors:
        positions = clip_rows(self.counts, rows)
        pooled = clips = self._take("vectors", rows)
        if self.description.has_clip_vectors:
            clips = self._take("clip_vectors", positions)
        return Vectors(pooled, clips, self.times[positions], self.counts[rows])

    @cached_property
    def counts(self) -> np.ndarray:
        if self.description.has_clip_vectors:
            return self.column("clip_count")
        return np.ones(self.description.items, np.int64)

    @cached_property
    def times(self) -> np.ndarray:
        return self.column("clip_times")

    def column(self, name: str) -> np.ndarray:
        with suppress(ValueError):
            values = decode_array(name, self._file)
            if self.description.format > 1 or _is_plausible(name, values, self.description):
                return values
        raise self._damaged(name)

    def matrix(self, name: str) -> Matrix:
        if name not in self._matrices:
            about, width = self.description, sum(self.description.widths)
            height = about.items if name == "vectors" else about.clips
            try:
                shape, chunk = read_layout(self._file(f"{name}/zarr.json") or b"")
            except ValueError:
                shape = []
            if shape != [height, width]:
                raise self._damaged(name)
            checksums = self.column(f"{name}_checksum") if about.format > 1 else None
            path, real = f"{about.table_path}/{name}", all(s.weights for s in about.settings)
            self._matrices[name] = Matrix(self.files, path, height, width, chunk, checksums, real)
        return self._matrices[name]

    def _take(self, name: str, rows: np.ndarray) -> np.ndarray:
        matrix = self.matrix(name)
        values = np.empty((len(rows), matrix.width), np.float32)
        if not matrix.read(rows, values).all():
            raise self._damaged(name)
        return values

    @cached_property
    def _checksums(self) -> dict[str, Any]:
        """Of every file but the chunks of vectors."""
        for folder in self._folders:
            with suppress(DamagedError, KeyError):
                return (read_attributes(self.files, folder) or {})["files"]
        raise self._damaged("zarr.json")

    def _file(self, name: str) -> bytes | None:
        if self.description.format == 1:
            return self.files.read(f"{self.description.table_path}/{name}")
        for folder in self._folders:
            if (data := self._intact(folder, name)) is not None:
                return data
        raise self._damaged(name)

    def _intact(self, folder: str, name: str) -> bytes | None:
        data = self.files.read(f"{folder}/{name}")
        return data if data is not None and checksum(data) == self._checksums[name] else None

    def _damaged(self, name: str) -> DamagedError:
        about = self.description
        with suppress(*self.files.errors):  # So that the next extraction reads every row.
            self.files.delete(about.seal_path)
        command = f"extract --root {shlex.quote(about.root)}" if about.root else "import FILE"
        dataset = "" if about.dataset == "folder" else f" --dataset {about.dataset}"
        return DamagedError(
            f"{self.files.url}/{about.table_path}/{name}",
            f"Run `graphshot {command}{dataset} --name {about.name}` to restore what was lost",
        )


def _is_plausible(name: str, values: np.ndarray, about: FeatureSet) -> bool:
    """What can be checked of a column without a checksum. A missing chunk reads as 0, "" or NaN."""
    if len(values) != (about.clips if name == "clip_times" else about.items):
        return False
    if name == "clip_times":
        return bool(np.isfinite(values).all())
    if values.dtype.kind == "i":
        return name == "size" or bool(values.sum() == about.clips and values.all())
    texts = set(values.tolist())
    if name == "label" and len(texts - {""}) != about.classes:
        return False
    return (name in ("label", "split") or "" not in texts) and "\0" not in "".join(texts)
