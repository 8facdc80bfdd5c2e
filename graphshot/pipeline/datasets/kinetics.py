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
    copies: dict[str, list[Item]] = {}
    for item in listing.items:
        copies.setdefault(file_name(item.path), []).append(item)
    items = []
    for name, found in copies.items():
        video = match[1] if (match := NAME.fullmatch(name)) else ""
        found.sort(key=lambda item: (not _is_replacement(item), item.path.count("/")))
        # CVDF's arrange_by_classes.py links each listed clip a second time, deeper down.
        for item in found[:1] if video in entries or _is_replacement(found[0]) else found:
            # Without a CSV, a replacement belongs wherever its original was.
            placed = found[-1] if _is_replacement(item) else item
            guess = "" if _is_replacement(placed) else placed.label
            label, split = entries.get(video, (guess, placed.split))
            items.append(item._replace(label=label, group=video, split=split))
    missing = len(entries.keys() - {item.group for item in items})
    return replace(listing, items=sorted(items), missing=missing)


def _is_replacement(item: Item) -> bool:
    return "replacement/" in item.path
