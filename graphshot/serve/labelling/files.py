"""The files that the page shows. It knows each by its content hash, which no restart changes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from graphshot.api.search import Index
from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import Collection
from graphshot.pipeline.items import Failure
from graphshot.pipeline.store import Store
from graphshot.trainer.learner.advice import propose_groups

RECORDING_SECONDS = 20
"""A longer video is a recording, which is searched and labelled by the moment."""


class NotFoundError(GraphshotError):
    """The page asked for something that is not there."""


class Files:
    def __init__(self, store: Store, pooled: Collection, failed: Sequence[Failure] = ()) -> None:
        self.store, self.pooled, self.failed = store, pooled, failed
        self.clips = store.load(pooled.name, clips=True)
        if len(self.clips) == len(pooled):
            self.clips = replace(self.clips, vectors=pooled.vectors)  # One copy will do.
        self.index = Index(self.clips)
        self.row_of_path = {path: row for row, path in enumerate(pooled.paths.tolist())}
        self.file_of_clip = np.array([self.row_of_path[p] for p in self.clips.paths.tolist()])
        self.seconds = np.zeros(len(pooled))
        """Zero for a picture."""
        np.maximum.at(
            self.seconds, self.file_of_clip, np.nan_to_num(self.clips.spans[:, 1], posinf=0)
        )
        self._rows: dict[str, list[int]] = defaultdict(list)
        for row, key in enumerate(pooled.hashes.tolist()):
            self._rows[key].append(row)
        self._first_clips = np.searchsorted(self.file_of_clip, np.arange(len(pooled) + 1))

    def __contains__(self, key: str) -> bool:
        return key in self._rows

    def rows(self, key: str) -> list[int]:
        """The file with this hash, and its exact copies."""
        if key not in self:
            raise NotFoundError("This file is not in the collection any more. Reload the page.")
        return self._rows[key]

    def clip_rows(self, key: str) -> np.ndarray:
        row = self.rows(key)[0]
        return np.arange(*self._first_clips[row : row + 2])

    def on_disk(self, key: str) -> Path:
        paths = [Path(self.pooled.root, self.pooled.paths[row]) for row in self.rows(key)]
        if not self.pooled.root:
            raise NotFoundError("These features were imported, so there is no file to show.")
        if found := next(filter(Path.is_file, paths), None):
            return found
        raise NotFoundError("This file is missing. If it was moved, start graphshot label again.")

    @cached_property
    def groups(self) -> list[np.ndarray]:
        return propose_groups(self.pooled) if len(self.pooled) > 2 else []
