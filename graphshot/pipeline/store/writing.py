"""Writing a table. Chunks of vectors that the table before it holds are linked, not written."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from graphshot.pipeline.groups import merge_groups
from graphshot.pipeline.items import Item
from graphshot.pipeline.store.arrays import Matrix, encode_array
from graphshot.pipeline.store.checks import checksum, group_metadata, row_checksums
from graphshot.pipeline.store.feature_set import FeatureSet
from graphshot.pipeline.store.files import Files, in_parallel
from graphshot.pipeline.store.rows import Location, blocks_of, clip_rows, gather
from graphshot.pipeline.store.salvage import Salvage

CHUNK_BYTES = 8_000_000


def write_table(
    files: Files,
    description: FeatureSet,
    stored: Sequence[tuple[Item, Location]],
    failed: Sequence[tuple[Item, str]],
    parent: Salvage | None,
) -> None:
    old = parent if parent and parent.flawless and _has_full_chunks(parent) else None
    origins = np.array([row if old and rows is old.rows else -1 for _, (rows, row) in stored])
    order = _keep_places(origins)
    items, locations = [stored[n][0] for n in order], [stored[n][1] for n in order]
    hashes = [source.hashes[row] for source, row in locations]
    counts = np.array([source.counts[row] for source, row in locations], dtype=np.int64)
    texts = {
        "key": [item.key for item in items],
        "path": [item.path for item in items],
        "label": [item.label for item in items],
        "group": merge_groups([item.group for item in items], hashes),
        "split": [item.split for item in items],
        "hash": hashes,
        "failed_key": [item.key for item, _ in failed],
        "failed_path": [item.path for item, _ in failed],
        "failed_reason": [reason for _, reason in failed],
    }
    small = _write_vectors(files, description, locations, counts, origins[order], old)
    for name, column in texts.items():
        small |= encode_array(name, np.array(column, dtype=np.dtypes.StringDType()))
    small |= encode_array("size", np.array([item.size for item in items], dtype=np.int64))
    small |= encode_array("clip_count", counts)
    checksums = {name: checksum(data) for name, data in small.items()}
    metadata = group_metadata({"set": asdict(description), "files": checksums})
    folders = f"{description.table_path}/spare", description.table_path
    copies = {f"{folder}/{name}": data for folder in folders for name, data in small.items()}
    in_parallel(files, lambda path: files.put(path, copies[path]), copies)
    files.flush(description.table_path)
    for folder in folders:  # Last, so that a table with metadata is whole.
        files.write(f"{folder}/zarr.json", metadata)


def _has_full_chunks(table: Salvage) -> bool:
    """A table smaller than that is quick to write anew, sorted by path."""
    return 4 * table.description.clips * sum(table.description.widths) > CHUNK_BYTES


def _keep_places(origins: np.ndarray) -> list[int]:
    """An order in which rows stay where they were. New rows, and the last ones, fill the gaps."""
    order = np.full(len(origins), -1)
    stays = (origins >= 0) & (origins < len(origins))
    order[origins[stays]] = np.flatnonzero(stays)  # Of two copies of a file, one gets the place.
    order[order < 0] = np.setdiff1d(np.arange(len(origins)), order)
    return order.tolist()


def _write_vectors(
    files: Files,
    about: FeatureSet,
    locations: list[Location],
    counts: np.ndarray,
    origins: np.ndarray,
    old: Salvage | None,
) -> dict[str, bytes]:
    """``origins`` is each item's row in ``old``, or -1. Returns the small files to write."""
    clip_origins, times = np.full(about.clips, -1), np.zeros((about.clips, 2))
    if old:
        known = (origins >= 0).repeat(counts)
        clip_origins[known] = clip_rows(old.counts, origins[origins >= 0])
        times[known] = old.times[clip_origins[known]]
    pooled = _Writer(files, about, "vectors", origins, old)
    needed, clips = pooled.needed, None
    if about.has_clip_vectors:  # With one clip an item, they would only repeat the pooled ones.
        before = old if old and old.description.has_clip_vectors else None
        clips = _Writer(files, about, "clip_vectors", clip_origins, before)
        needed = needed | np.logical_or.reduceat(clips.needed, np.cumsum(counts) - counts)
    wanted = np.flatnonzero(needed)
    for block in blocks_of(counts[wanted], sum(about.widths)):
        rows = wanted[block]
        vectors, positions = gather([locations[row] for row in rows]), clip_rows(counts, rows)
        times[positions] = vectors.times
        pooled.fill(rows, vectors.by_file(about.settings, about.widths))
        if clips:
            clips.fill(positions, vectors.clips)
    return encode_array("clip_times", times) | pooled.finish() | (clips.finish() if clips else {})


class _Writer:
    """Links the chunks of one array that stay the same, and takes the others' rows in order."""

    def __init__(
        self, files: Files, about: FeatureSet, name: str, origins: np.ndarray, table: Salvage | None
    ) -> None:
        height, width, old = len(origins), sum(about.widths), table and table.matrix(name)
        limit = max(1, CHUNK_BYTES // (4 * width))
        # Even chunks, since the last one takes its full size on disk.
        chunk = old.chunk if old and 2 * old.chunk > limit else -(-height // -(-height // limit))
        self._name, self._checksums = name, np.zeros(height, np.uint64)
        path = f"{about.table_path}/{name}"
        new = self._new = Matrix(files, path, height, width, chunk, self._checksums, False)
        self._buffer = np.empty((chunk, width), "<f4")
        self.needed = np.ones(height, bool)
        if old and old.checksums is not None and old.chunk == chunk:
            places = np.arange(old.height)
            for number, start in enumerate(range(0, height, chunk)):
                rows = slice(start, start + chunk)
                if np.array_equal(origins[rows], places[rows]):
                    files.link(old.chunk_path(number), new.chunk_path(number))
                    self._checksums[rows], self.needed[rows] = old.checksums[rows], False

    def fill(self, rows: np.ndarray, values: np.ndarray) -> None:
        new = self._new
        for number in np.unique(rows[self.needed[rows]] // new.chunk).tolist():
            start, stop = number * new.chunk, min((number + 1) * new.chunk, new.height)
            first, last = np.searchsorted(rows, [start, stop])
            self._buffer[rows[first] - start : rows[last - 1] - start + 1] = values[first:last]
            if rows[last - 1] == stop - 1:
                self._buffer[stop - start :] = np.nan
                self._checksums[start:stop] = row_checksums(self._buffer[: stop - start])
                new.files.put(new.chunk_path(number), self._buffer.tobytes())

    def finish(self) -> dict[str, bytes]:
        new = self._new
        return encode_array(f"{self._name}_checksum", self._checksums) | encode_array(
            self._name,
            shape=(new.height, new.width),
            chunks=(new.chunk, new.width),
            dtype="<f4",
            fill_value=np.nan,
            compressors=None,
        )
