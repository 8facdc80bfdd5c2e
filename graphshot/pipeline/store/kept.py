"""The vectors of files that left a feature set, kept in unit files until the user prunes them."""

from collections.abc import Collection, Iterable

import numpy as np

from graphshot.pipeline.settings import Settings
from graphshot.pipeline.store.feature_set import fingerprint
from graphshot.pipeline.store.files import Files
from graphshot.pipeline.store.rows import Rows, blocks_of
from graphshot.pipeline.store.units import Extracted, write_unit_file


def kept_folder(name: str, settings: tuple[Settings, ...]) -> str:
    """Named after the settings too, since another set may come to have this name."""
    return f"sets/{name}/kept/{fingerprint(settings)}"


def rows_leaving(rows: Rows, keys: Collection[str], hashes: Collection[str]) -> np.ndarray:
    """The rows of files that are not among these, under any name."""
    pairs = enumerate(zip(rows.keys, rows.hashes, strict=True))
    return np.array([n for n, (k, h) in pairs if k not in keys and h not in hashes], dtype=int)


def keep(files: Files, folder: str, leaving: Iterable[tuple[Rows, np.ndarray]]) -> None:
    for rows, numbers in leaving:
        sound = numbers[rows.sound(numbers)] if len(numbers) else numbers
        for block in blocks_of([rows.counts[n] for n in sound], sum(rows.widths)):
            items = [
                Extracted(rows.keys[n], rows.hashes[n], rows.sizes[n], *vectors)
                for n, vectors in zip(sound[block], rows.read(sound[block]).by_item(), strict=True)
            ]
            write_unit_file(files, folder, items, rows.widths, legacy=rows.legacy)
