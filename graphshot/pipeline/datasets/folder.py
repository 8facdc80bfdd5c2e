"""Labels and splits from the names of folders."""

import unicodedata
from dataclasses import replace

from graphshot.pipeline.datasets.walk import Listing
from graphshot.pipeline.items import Item

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
UNLABELLED = ("unlabelled", "unlabeled")


def label_folder(listing: Listing) -> Listing:
    """The class is the first folder that is neither a wrapper nor a split."""
    folders = {item.path.rpartition("/")[0] for item in listing.items}
    meanings = _interpret({f: tuple(f.split("/")) if f else () for f in folders}, split="")
    items = []
    for item in listing.items:
        label, split = meanings[item.path.rpartition("/")[0]]
        items.append(Item(item.path, item.size, item.key, label, "", split))
    return replace(listing, items=items)


def _interpret(folders: dict[str, tuple[str, ...]], split: str) -> dict[str, tuple[str, str]]:
    """The label and split of each folder, from the parts of its path that are left to read."""
    tops = {parts[0] for parts in folders.values() if parts and parts[0].lower() not in UNLABELLED}
    nested = {parts[0] for parts in folders.values() if len(parts) > 1} & tops
    splits = {top for top in tops if top.lower() in SPLITS}
    # A lone "train" among "bus" and "car" is a vehicle.
    if (
        not split
        and splits
        and (splits == tops or (splits & nested and (len(splits) > 1 or nested == splits)))
    ):
        meanings = dict.fromkeys(folders, ("", ""))
        for top in tops:
            inside = {f: parts[1:] for f, parts in folders.items() if parts[:1] == (top,)}
            if top in splits or top in nested:
                meanings |= _interpret(inside, SPLITS.get(top.lower(), "other"))
        return {f: (label, "" if s == "other" else s) for f, (label, s) in meanings.items()}
    below = {parts[1] for parts in folders.values() if len(parts) > 1 and parts[0] in tops}
    # Inside a split, one folder with one subfolder is a class that happens to be alone there.
    if len(tops) == 1 and nested and (not split or len(below) > 1):
        stripped = {f: parts[1:] if tops & set(parts[:1]) else () for f, parts in folders.items()}
        return _interpret(stripped, split)
    return {folder: _meaning(parts, split) for folder, parts in folders.items()}


def _meaning(parts: tuple[str, ...], split: str) -> tuple[str, str]:
    if not parts or parts[0].lower() in UNLABELLED:
        return "", split
    inner_split = SPLITS.get(parts[1].lower(), "") if len(parts) > 1 else ""
    return unicodedata.normalize("NFC", parts[0]), split or inner_split
