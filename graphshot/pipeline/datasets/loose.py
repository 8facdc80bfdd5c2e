"""Files and folders named one by one, as ``predict`` takes them."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from graphshot.errors import GraphshotError
from graphshot.pipeline.datasets.walk import Listing, add_file, walk
from graphshot.pipeline.items import item_key


def list_paths(paths: Iterable[str | Path]) -> Listing:
    """Items keep their paths as given, relative to the working folder or absolute."""
    listing = Listing(Path.cwd())
    for path in map(Path, paths):
        if not path.is_dir():
            add_file(listing, str(path), path)
            continue
        inside = walk(path)
        if not inside.items and not inside.unreadable:
            raise GraphshotError(f"There are no videos or images in {path}. Check the path.")
        for item in inside.items:
            name = str(path / item.path)
            listing.items.append(item._replace(path=name, key=item_key(name, item.size, 0)))
        listing.unreadable.extend(replace(f, path=str(path / f.path)) for f in inside.unreadable)
    return replace(listing, items=list({item.path: item for item in listing.items}.values()))
