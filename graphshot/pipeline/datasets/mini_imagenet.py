"""Mini-ImageNet (Vinyals et al.), with the class split of Ravi and Larochelle."""

import re
from dataclasses import replace

from graphshot.pipeline.datasets.official import file_name, split_rows
from graphshot.pipeline.datasets.walk import Listing
from graphshot.pipeline.items import Item

WORDNET_ID = re.compile(r"n\d{8}")
HELD_OUT = {
    "val": """
        n01855672 n02091244 n02114548 n02138441 n02174001 n02950826 n02971356 n02981792
        n03075370 n03417042 n03535780 n03584254 n03770439 n03773504 n03980874 n09256479
    """,
    "test": """
        n01930112 n01981276 n02099601 n02110063 n02110341 n02116738 n02129165 n02219486
        n02443484 n02871525 n03127925 n03146219 n03272010 n03544143 n03775546 n04146614
        n04149813 n04418357 n04522168 n07613480
    """,
}
CLASS_SPLITS = {wnid: split for split, wnids in HELD_OUT.items() for wnid in wnids.split()}


def label_mini_imagenet(listing: Listing) -> Listing:
    """The CSVs decide, then folders that split the classes, then the official split."""
    entries = {
        file_name(row["filename"]): (row["label"], split)
        for row, split in split_rows(listing, ("filename", "label"))
    }
    placings = {(item.label, item.split) for item in listing.items if item.split}
    by_class = len(placings) == len({label for label, _ in placings})
    items = []
    for item in listing.items:
        name = file_name(item.path)
        wnid = WORDNET_ID.fullmatch(item.label) or WORDNET_ID.match(name)
        label = wnid[0] if wnid else item.label
        split = item.split if item.split and by_class else CLASS_SPLITS.get(label, "train")
        label, split = entries.get(name, (label, split))
        items.append(Item(item.path, item.size, item.key, label, "", split))
    missing = len(entries.keys() - {file_name(item.path) for item in items})
    return replace(listing, items=items, missing=missing)
