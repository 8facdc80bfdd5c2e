"""HMDB51 (Kuehne et al.), with its first official split."""

import re

from graphshot.pipeline.datasets.official import below_wrappers, file_name, folder_name
from graphshot.pipeline.datasets.walk import Listing
from graphshot.pipeline.lists import read_lines

LIST_SUFFIX = "_test_split1.txt"
SPLITS = {"1": "train", "2": "test"}
ENTRY = re.compile(r"(.+)\.\w+\s+([012])")
TAGS = re.compile(r"(_[a-z]{1,2}_[cn]m_np\d_[a-z]+_[a-z]+_\d+)$")


def label_hmdb51(listing: Listing) -> Listing:
    entries = {
        file_name(match[1]): (path.name.removesuffix(LIST_SUFFIX), SPLITS.get(match[2], ""))
        for path in listing.lists
        if path.name.endswith(LIST_SUFFIX)
        for line in read_lines(path)
        if (match := ENTRY.fullmatch(line))
    }
    items, found = [], set()
    for item in listing.items:
        stem = file_name(item.path).rpartition(".")[0]
        label, split = entries.get(stem, (folder_name(item.path), ""))
        source = TAGS.sub("", stem).removesuffix(f"_{label}")
        items.append(item._replace(label=label, group=source, split=split))
        found.add(stem)
    return below_wrappers(listing, items, missing=len(entries.keys() - found))
