"""Labels and splits from the names of folders."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from graphshot.pipeline.datasets.walk import Listing
from graphshot.pipeline.items import Item

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
SPLIT_NAME = re.compile(rf"({'|'.join(SPLITS)})([ _-]?(set|data|images|imgs|videos|clips))?")
BESIDE_SPLITS = re.compile(
    r"(?<![a-z])(dev|eval|extra|held|hold|infer|misc|new\b|new_|pred|query|sample|unseen|unsorted)"
)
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
    splits = {top for top in tops if _split(top)}
    if not split and splits and _are_splits(splits, tops - splits, folders.values()):
        meanings = dict.fromkeys(folders, ("", ""))
        for top in tops:
            inside = {f: parts[1:] for f, parts in folders.items() if parts[:1] == (top,)}
            if top in splits or top in nested:
                meanings |= _interpret(inside, _split(top) or "other")
        return {f: (label, "" if s == "other" else s) for f, (label, s) in meanings.items()}
    below = {parts[1] for parts in folders.values() if len(parts) > 1 and parts[0] in tops}
    # Inside a split, one folder with one subfolder is a class that happens to be alone there.
    if len(tops) == 1 and nested and (not split or len(below) > 1):
        stripped = {f: parts[1:] if tops & set(parts[:1]) else () for f, parts in folders.items()}
        return _interpret(stripped, split)
    return {folder: _meaning(parts, split) for folder, parts in folders.items()}


def _split(name: str) -> str:
    match = SPLIT_NAME.fullmatch(name.lower())
    return SPLITS[match[1]] if match else ""


def _are_splits(splits: set[str], others: set[str], folders: Iterable[tuple[str, ...]]) -> bool:
    """A "train" among "bus" and "car" is a vehicle, even with folders inside."""
    inside = {parts[:2] for parts in folders if len(parts) > 1 and parts[0] in splits}
    shared = any(count > 1 for count in Counter(name for _, name in inside).values())
    classes = {name for name in others if not BESIDE_SPLITS.search(name.lower())}
    return not others or (bool(inside) and (shared or len(classes) < len(splits)))


def _meaning(parts: tuple[str, ...], split: str) -> tuple[str, str]:
    if not parts or parts[0].lower() in UNLABELLED:
        return "", split
    inner_split = _split(parts[1]) if len(parts) > 1 else ""
    return unicodedata.normalize("NFC", parts[0]), split or inner_split
