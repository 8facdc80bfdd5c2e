"""What the benchmarks' layouts have in common."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from graphshot.pipeline.datasets.folder import SPLITS
from graphshot.pipeline.datasets.walk import Listing
from graphshot.pipeline.items import Item
from graphshot.pipeline.lists import read_table


def file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def folder_name(path: str) -> str:
    return path.rpartition("/")[0].rpartition("/")[2]


def split_rows(listing: Listing, columns: tuple[str, ...]) -> Iterator[tuple[dict[str, str], str]]:
    """The rows of ``train.csv``, ``val.csv`` and ``test.csv``, each with its split."""
    for path in listing.lists:
        if path.suffix.lower() == ".csv" and (split := SPLITS.get(path.stem.lower())):
            yield from ((row, split) for row in read_table(path, columns))


def below_wrappers(listing: Listing, items: Iterable[Item], missing: int) -> Listing:
    """Make paths ``<class>/<file>``, as in the official lists, whichever folder was the root."""
    items = list(items)
    wrappers = {PurePosixPath(item.path).parent.parent for item in items}
    if len(wrappers) != 1 or not (wrapper := wrappers.pop()).name:
        return replace(listing, items=items, missing=missing)
    moved = [item._replace(path=item.path.removeprefix(f"{wrapper}/")) for item in items]
    return replace(listing, root=listing.root / wrapper, items=moved, missing=missing)
