"""Stored rows that other work can reuse."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from graphshot.pipeline.collection import block_slices
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.store.feature_set import FeatureSet
from graphshot.pipeline.store.rows import Rows, Vectors
from graphshot.pipeline.store.store import Store
from graphshot.pipeline.store.table import Table


def reusable_rows(
    store: Store, sets: Iterable[FeatureSet], settings: tuple[Settings, ...]
) -> Iterator[Rows]:
    """The rows of each set that has all these backbones, cut down to their columns."""
    for feature_set in sets:
        if set(settings) <= set(feature_set.settings):
            blocks = [feature_set.settings.index(one) for one in settings]
            yield _keep_blocks(store.read(feature_set, Table.rows), blocks)


def _keep_blocks(rows: Rows, blocks: list[int]) -> Rows:
    slices = block_slices(rows.widths)
    columns = np.r_[tuple(slices[block] for block in blocks)]

    def read(numbers: np.ndarray) -> Vectors:
        whole = rows.read(numbers)
        return whole._replace(pooled=whole.pooled[:, columns], clips=whole.clips[:, columns])

    return replace(rows, widths=tuple(rows.widths[block] for block in blocks), read=read)
