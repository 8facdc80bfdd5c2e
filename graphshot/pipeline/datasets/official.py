"""What the benchmarks' layouts have in common."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from graphshot.pipeline.datasets.walk import Listing
from graphshot.pipeline.items import Item


def file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def folder_name(path: str) -> str:
    return path.rpartition("/")[0].rpartition("/")[2]


def below_wrappers(listing: Listing, items: Iterable[Item], missing: int) -> Listing:
    """Make paths ``<class>/<file>``, as in the official lists, whichever folder was the root."""
    items = list(items)
    wrappers = {PurePosixPath(item.path).parent.parent for item in items}
    if len(wrappers) != 1 or not (wrapper := wrappers.pop()).name:
        return replace(listing, items=items, missing=missing)
    moved = [item._replace(path=item.path.removeprefix(f"{wrapper}/")) for item in items]
    return replace(listing, root=listing.root / wrapper, items=moved, missing=missing)
