"""A table: one immutable zarr group with a row for each item of a feature set."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import WHOLE_FILE, Collection, merge_groups
from graphshot.pipeline.items import Item
from graphshot.pipeline.store.feature_set import FeatureSet
from graphshot.pipeline.store.files import Files
from graphshot.pipeline.store.rows import Location, Rows, Vectors, blocks_of, clip_rows, gather

CHUNK_BYTES = 16_000_000


class Table:
    def __init__(self, files: Files, description: FeatureSet) -> None:
        self.description = description
        self._group = files.group(description.table_path)

    def column(self, name: str) -> list[Any]:
        return self._group[name][...].tolist()

    @cached_property
    def counts(self) -> np.ndarray:
        return self._group["clip_count"][...]

    def features(self) -> Collection:
        about = self.description
        paths, labels, groups, splits, hashes = (
            np.array(self.column(name), dtype=str)
            for name in ("path", "label", "group", "split", "hash")
        )
        vectors = self._whole(self._group["vectors"][...])
        columns = paths, labels, groups, splits, hashes, vectors
        return Collection(
            about.name, about.dataset, about.root, about.settings, about.widths, *columns
        )

    def clips(self) -> Collection:
        files = self.features()
        everything = self.read(rows := np.arange(len(files)))
        spans = np.where(everything.times[:, 1:] > 0, everything.times, WHOLE_FILE)
        return replace(
            files.select(rows.repeat(self.counts)), vectors=everything.clips, spans=spans
        )

    def rows(self) -> Rows:
        failures = zip(self.column("failed_key"), self.column("failed_reason"), strict=True)
        index = self.column("key"), self.column("hash"), self.column("size"), self.counts.tolist()
        return Rows(*index, self.description.widths, dict(failures), self.read)

    def read(self, rows: np.ndarray) -> Vectors:
        positions = clip_rows(self.counts, rows)
        pooled = clips = self._whole(self._take("vectors", rows))
        if self.description.clips > self.description.items:
            clips = self._whole(self._take("clip_vectors", positions))
        return Vectors(pooled, clips, self._take("clip_times", positions), self.counts[rows])

    def _take(self, name: str, rows: np.ndarray) -> np.ndarray:
        consecutive = len(rows) and (np.diff(rows) == 1).all()
        return self._group[name].oindex[slice(rows[0], rows[-1] + 1) if consecutive else rows]

    def _whole(self, vectors: np.ndarray) -> np.ndarray:
        if np.isnan(vectors[:, 0]).any():  # A missing chunk reads as the fill value.
            raise GraphshotError(
                f"Files are missing from the feature set {self.description.name}. "
                "Copy the store again, or delete that set's folder and extract again."
            )
        return vectors


def write_table(
    files: Files,
    description: FeatureSet,
    stored: Sequence[tuple[Item, Location]],
    failed: Sequence[tuple[Item, str]],
) -> None:
    group = files.group(description.table_path, mode="w")
    items, locations = [item for item, _ in stored], [location for _, location in stored]
    hashes = [source.hashes[row] for source, row in locations]
    counts = np.array([source.counts[row] for source, row in locations], dtype=np.int64)
    for name, texts in {
        "key": [item.key for item in items],
        "path": [item.path for item in items],
        "label": [item.label for item in items],
        "group": merge_groups([item.group for item in items], hashes),
        "split": [item.split for item in items],
        "hash": hashes,
        "failed_key": [item.key for item, _ in failed],
        "failed_path": [item.path for item, _ in failed],
        "failed_reason": [reason for _, reason in failed],
    }.items():
        _write_column(group, name, np.array(texts, dtype=np.dtypes.StringDType()))
    _write_column(group, "size", np.array([item.size for item in items], dtype=np.int64))
    _write_column(group, "clip_count", counts)

    width = sum(description.widths)
    pooled = _Appender(group, "vectors", (len(items), width), np.float32)
    times = _Appender(group, "clip_times", (description.clips, 2), np.float64)
    # With one clip an item, the clip vectors would only repeat the pooled ones.
    several = description.clips > description.items
    clips = several and _Appender(group, "clip_vectors", (description.clips, width), np.float32)
    for block in blocks_of(counts, width):
        vectors = gather(locations[block])
        pooled.append(vectors.pooled)
        times.append(vectors.times)
        if clips:
            clips.append(vectors.clips)
    files.flush(description.table_path)


def _write_column(group: Any, name: str, values: np.ndarray) -> None:
    group.create_array(name, data=values, chunks=(max(1, len(values)),))


class _Appender:
    """Fills an array from the top, writing each chunk once."""

    def __init__(self, group: Any, name: str, shape: tuple[int, int], dtype: type) -> None:
        limit = CHUNK_BYTES // (shape[1] * np.dtype(dtype).itemsize)
        # Even chunks, since the last one takes its full size on disk.
        self._chunk = -(-shape[0] // -(-shape[0] // limit))
        self._array = group.create_array(
            name,
            shape=shape,
            dtype=dtype,
            chunks=(self._chunk, shape[1]),
            fill_value=np.nan,
            compressors=None,
            config={"write_empty_chunks": True},
        )
        self._written = 0
        self._held: np.ndarray = np.empty((0, shape[1]), dtype)

    def append(self, rows: np.ndarray) -> None:
        rows = np.concatenate([self._held, rows])
        last = self._written + len(rows) == self._array.shape[0]
        ready = len(rows) if last else len(rows) - len(rows) % self._chunk
        if ready:
            self._array[self._written : self._written + ready] = rows[:ready]
        self._written, self._held = self._written + ready, rows[ready:]
