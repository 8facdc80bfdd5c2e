"""Making a new table the current one, safely beside other writers and readers."""

import secrets
from collections.abc import Sequence
from dataclasses import asdict
from itertools import count

from graphshot.pipeline.items import Item
from graphshot.pipeline.store.checks import FORMAT_VERSION, group_metadata
from graphshot.pipeline.store.feature_set import FeatureSet, Source, fingerprint, tidy_name
from graphshot.pipeline.store.rows import Location
from graphshot.pipeline.store.salvage import Salvage, seal
from graphshot.pipeline.store.store import Store, generation
from graphshot.pipeline.store.writing import write_table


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
    table: Salvage | None,
    recipe: Source,
    stored: Sequence[tuple[Item, Location]],
    failed: Sequence[tuple[Item, str]] = (),
) -> FeatureSet | None:
    """Write the successor of ``table`` and point the set at it. None if another writer has."""
    contents, parent = digest(recipe, stored, failed), table.description if table else None
    if table and table.description.digest == contents and table.flawless:
        return _settle(store, table.description)
    description = FeatureSet(
        recipe.dataset,
        recipe.root,
        recipe.settings,
        name=name,
        table=f"{generation(parent.table) + 1 if parent else 1}-{secrets.token_hex(6)}",
        widths=stored[0][1][0].widths,
        items=len(stored),
        clips=sum(source.counts[row] for _, (source, row) in stored),
        failed=len(failed),
        classes=len({item.label for item, _ in stored} - {""}),
        digest=contents,
        format=FORMAT_VERSION,
    )
    pointer = f"sets/{name}/zarr.json"
    expected = store.files.read(pointer)
    if store.feature_set(name) != parent:
        return None
    try:
        write_table(store.files, description, stored, failed, table)
    except BaseException as error:
        store.files.delete(description.table_path)
        # A winner deletes what this writer was reading and writing.
        if isinstance(error, Exception) and store.feature_set(name) != parent:
            return None
        raise
    swapped = store.files.swap(pointer, expected, group_metadata(asdict(description)))
    if not swapped and not store.is_current(description):  # A repair may have pointed at it.
        store.files.delete(description.table_path)
        return None
    return _settle(store, description)


def _settle(store: Store, current: FeatureSet) -> FeatureSet:
    """Delete the tables of this generation or an earlier one, which can never become current."""
    for table in store.tables(current.name):
        if table != current.table and generation(table) <= generation(current.table):
            store.files.delete(f"sets/{current.name}/{table}")
    seal(store.files, current)
    return current
