"""Reading whatever is sound in a table, for a new table or another job to reuse."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from graphshot.pipeline.store.checks import DamagedError
from graphshot.pipeline.store.feature_set import FeatureSet, fingerprint
from graphshot.pipeline.store.files import Files
from graphshot.pipeline.store.rows import Rows, clip_rows
from graphshot.pipeline.store.table import Table


class Salvage(Table):
    """Falls back on the spare copy of the columns, and tells which rows' vectors are lost."""

    def __init__(self, files: Files, description: FeatureSet) -> None:
        super().__init__(files, description)
        self._folders.append(f"{description.table_path}/spare")
        self._lost_rows = False

    @cached_property
    def rows(self) -> Rows:
        about = self.description
        keys, hashes = self.listed("key", ""), self.listed("hash", "")
        counts = self.listed("clip_count", 1) if about.has_clip_vectors else [1] * about.items
        failures = {}
        if about.failed and about.format > 1:
            with suppress(DamagedError):
                columns = self.column("failed_key"), self.column("failed_reason")
                failures = dict(zip(*(column.tolist() for column in columns), strict=True))
        index = keys, hashes, self.listed("size", 0), counts
        legacy = about.format == 1 or not about.root
        return Rows(*index, about.widths, failures, self.read, self._sound, legacy)

    def listed(self, name: str, lost: Any) -> list[Any]:
        """A column, or ``lost`` in each row of one that cannot be read."""
        try:
            return self.column(name).tolist()
        except DamagedError:
            self._lost_rows = True
            return [lost] * self.description.items

    @property
    def flawless(self) -> bool:
        """Whether it has checksums, and its columns and the rows asked about so far match them."""
        return self.description.format > 1 and not self._lost_rows and self._both_copies_intact

    @cached_property
    def sealed(self) -> bool:
        """Whether its files are untouched since they were last found sound."""
        found = self.files.read(self.description.seal_path)
        return found is not None and found == _stamp(self.files, self.description)

    @cached_property
    def _both_copies_intact(self) -> bool:
        if self.sealed:
            return True
        groups = {self.files.read(f"{folder}/zarr.json") for folder in self._folders}
        with suppress(DamagedError):
            copies = (self._intact(f, name) for f in self._folders for name in self._checksums)
            return len(groups) == 1 and None not in copies
        return False

    def _sound(self, rows: np.ndarray) -> np.ndarray:
        if self.sealed:
            return np.ones(len(rows), bool)
        try:
            _ = self.times
            sound = self.matrix("vectors").read(rows)
            if self.description.has_clip_vectors:
                clips = self.matrix("clip_vectors").read(clip_rows(self.counts, rows))
                sound[np.arange(len(rows)).repeat(self.counts[rows])[~clips]] = False
        except DamagedError:
            sound = np.zeros(len(rows), bool)
        self._lost_rows |= not sound.all()
        return sound


def seal(files: Files, description: FeatureSet) -> None:
    """Note that a table is sound, so that adding one file need not read all its vectors."""
    with suppress(*files.errors):  # A read-only store is merely checked each time.
        if files.read(description.seal_path) != (stamp := _stamp(files, description)):
            files.write(description.seal_path, stamp)


def _stamp(files: Files, description: FeatureSet) -> bytes:
    return fingerprint(files.stamps(description.table_path)).encode()
