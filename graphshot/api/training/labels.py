"""The one call by which training gets its labels: folders, the page's journal and a table."""

from pathlib import Path

from graphshot.kg.names import as_spelled, read_classes, spelling
from graphshot.pipeline.collection import Collection
from graphshot.pipeline.labels import Journal
from graphshot.pipeline.labels.gather import Gathered, gather
from graphshot.pipeline.store import Store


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
