"""Making a new table the current one, safely beside other writers and readers."""

import secrets
from collections.abc import Sequence
from dataclasses import asdict
from itertools import count

from graphshot.pipeline.items import Item
from graphshot.pipeline.store.feature_set import FeatureSet, Source, fingerprint, tidy_name
from graphshot.pipeline.store.rows import Location
from graphshot.pipeline.store.store import Store, group_metadata
from graphshot.pipeline.store.table import write_table


def free_name(store: Store, wish: str) -> str:
    taken = {feature_set.name.lower() for feature_set in store.feature_sets()}
    names = (tidy_name(wish) + (f"-{n}" if n > 1 else "") for n in count(1))
    return next(name for name in names if name.lower() not in taken)


def digest(
    recipe: Source, stored: Sequence[tuple[Item, Location]], failed: Sequence[tuple[Item, str]]
) -> str:
    contents = [(item.key, item.label, item.group, item.split) for item, _ in stored]
    return fingerprint([recipe.unit_folder, contents, [(item.key, why) for item, why in failed]])


def publish(
    store: Store,
    name: str,
    parent: FeatureSet | None,
    recipe: Source,
    stored: Sequence[tuple[Item, Location]],
    failed: Sequence[tuple[Item, str]] = (),
) -> FeatureSet | None:
    """Write a table and point the set at it. Returns None if another writer got there first."""
    contents = digest(recipe, stored, failed)
    if parent and parent.digest == contents:
        _delete_old_tables(store, parent)
        return parent
    description = FeatureSet(
        recipe.dataset,
        recipe.root,
        recipe.settings,
        name=name,
        table=f"{_generation(parent.table) + 1 if parent else 1}-{secrets.token_hex(6)}",
        widths=stored[0][1][0].widths,
        items=len(stored),
        clips=sum(source.counts[row] for _, (source, row) in stored),
        failed=len(failed),
        classes=len({item.label for item, _ in stored} - {""}),
        digest=contents,
    )
    pointer = f"sets/{name}/zarr.json"
    expected = store.files.read(pointer)
    if store.feature_set(name) != parent:
        return None
    try:
        write_table(store.files, description, stored, failed)
    except BaseException as error:
        store.files.delete(description.table_path)
        # A winner deletes what this writer was reading and writing.
        if isinstance(error, Exception) and store.feature_set(name) != parent:
            return None
        raise
    if not store.files.swap(pointer, expected, group_metadata(asdict(description))):
        store.files.delete(description.table_path)
        return None
    _delete_old_tables(store, description)
    return description


def _generation(table: str) -> int:
    return int(table.partition("-")[0])


def _delete_old_tables(store: Store, current: FeatureSet) -> None:
    """A table of this generation or an earlier one can never become current."""
    folder = f"sets/{current.name}"
    for table in store.files.names(folder):
        is_other = table[0].isdigit() and table != current.table
        if is_other and _generation(table) <= _generation(current.table):
            store.files.delete(f"{folder}/{table}")
