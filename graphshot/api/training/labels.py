"""The one call by which training gets its labels: folders, the page's journal and a table."""

from dataclasses import replace
from pathlib import Path

from graphshot.kg.names import as_spelled, read_classes, spelling
from graphshot.pipeline.collection import Collection
from graphshot.pipeline.labels import Journal
from graphshot.pipeline.labels.gather import Gathered, gather
from graphshot.pipeline.store import Store

COLUMNS = ("path", "label", "group")
Listed = dict[int, tuple[str, str]]


def gather_labels(
    collection: Collection,
    *,
    store: str | Path | None = None,
    table: Path | None = None,
    classes: Path | None = None,
) -> Gathered:
    """``table`` and ``classes`` are the files of ``--labels`` and ``--classes``."""
    journal = Journal.open(Store.open(store), collection.name) if store else None
    listed = as_spelled(read_classes(classes), collection.classes) if classes else {}
    return gather(collection, journal, table, listed, spelling)


def apply_labels(features: Collection, path: Path) -> tuple[Collection, Listed, list[str]]:
    found = gather_labels(features, table=path)
    names = found.labels.names(features)
    listed = {
        row: (str(names[row]), found.listed[file][0].group)
        for row, file in enumerate(features.paths.tolist())
        if file in found.listed
    }
    return replace(found.collection, labels=names), listed, found.notes
