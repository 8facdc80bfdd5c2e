"""Stored rows that other work can reuse."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import block_slices
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.store.checks import DamagedError
from graphshot.pipeline.store.feature_set import FeatureSet
from graphshot.pipeline.store.kept import kept_folder
from graphshot.pipeline.store.rows import Rows, Vectors, gather
from graphshot.pipeline.store.salvage import Salvage
from graphshot.pipeline.store.store import Store
from graphshot.pipeline.store.units import read_unit_files


def reusable_rows(
    store: Store, sets: Iterable[FeatureSet], settings: tuple[Settings, ...]
) -> Iterator[Rows]:
    """The rows of each set that has all these backbones, cut down to their columns."""
    for feature_set in sets:
        if set(settings) <= set(feature_set.settings):
            slices = block_slices(feature_set.widths)
            blocks = [slices[feature_set.settings.index(one)] for one in settings]
            for rows in _everything(store, feature_set):
                yield _keep_blocks(_following(store, feature_set, rows), blocks)


def _everything(store: Store, feature_set: FeatureSet) -> list[Rows]:
    table = store.read(feature_set, lambda t: Salvage(t.files, t.description).rows)
    kept = read_unit_files(store.files, kept_folder(feature_set.name, feature_set.settings))
    return [table, *kept.values()]


def _following(store: Store, feature_set: FeatureSet, rows: Rows) -> Rows:
    """Rows that can still be read once a newer table has replaced theirs."""

    def read(numbers: np.ndarray) -> Vectors:
        try:
            return rows.read(numbers)
        except DamagedError:
            if (newer := store.choose(feature_set.name)) == feature_set:
                raise
        sources = [_following(store, newer, source) for source in _everything(store, newer)[::-1]]
        places = {digest: (s, row) for s in sources for row, digest in enumerate(s.hashes)}
        if not all(rows.hashes[n] in places for n in numbers):
            raise GraphshotError(f"{newer.name} was pruned while it was being read. Run it again.")
        return gather([places[rows.hashes[n]] for n in numbers])

    return replace(rows, read=read)


def _keep_blocks(rows: Rows, blocks: list[slice]) -> Rows:
    columns = np.r_[tuple(blocks)]

    def read(numbers: np.ndarray) -> Vectors:
        whole = rows.read(numbers)
        return whole._replace(pooled=whole.pooled[:, columns], clips=whole.clips[:, columns])

    return replace(rows, widths=tuple(block.stop - block.start for block in blocks), read=read)
