"""Kinetics-400 (Kay et al.): flat folders with CSVs, as CVDF distributes it, or class folders."""

import re
from dataclasses import replace

from graphshot.pipeline.datasets.official import file_name, split_rows
from graphshot.pipeline.datasets.walk import Listing
from graphshot.pipeline.items import Item

NAME = re.compile(r"(.{11})(_\d{6}_\d{6})?\.\w+")


def label_kinetics(listing: Listing) -> Listing:
    """Each YouTube video gives one clip. A copy under ``replacement`` supersedes the original."""
    entries = {
        row["youtube_id"]: (row["label"], split)
        for row, split in split_rows(listing, ("label", "youtube_id"))
    }
    replaced = {file_name(item.path) for item in listing.items if _is_replacement(item)}
    originals = (
        {file_name(i.path): i for i in listing.items if not _is_replacement(i)} if replaced else {}
    )
    items = []
    for item in listing.items:
        name = file_name(item.path)
        if name in replaced and not _is_replacement(item):
            continue
        video = match[1] if (match := NAME.fullmatch(name)) else ""
        # Without a CSV, a replacement belongs wherever its original was.
        placed = originals.get(name, item._replace(label="")) if _is_replacement(item) else item
        label, split = entries.get(video, (placed.label, placed.split))
        items.append(Item(item.path, item.size, item.key, label, video, split))
    missing = len(entries.keys() - {item.group for item in items})
    return replace(listing, items=items, missing=missing)


def _is_replacement(item: Item) -> bool:
    return "replacement/" in item.path
