"""UCF101 (Soomro, Zamir and Shah), with its official splits."""

import re
from collections.abc import Iterable

from graphshot.pipeline.datasets.official import below_wrappers, file_name
from graphshot.pipeline.datasets.walk import Listing
from graphshot.pipeline.lists import read_lines

NAME = re.compile(r"v_([a-z]+)_(g\d+)_c\d+", re.IGNORECASE)
LISTS = {"trainlist01.txt": "train", "testlist01.txt": "test"}
TEST_GROUPS = 7  # Split 1 tests on g01 to g07, split 2 on the next seven, and so on.


def ucf101_split(paths: Iterable[str], number: int) -> list[str]:
    """The groups in the files' names decide, so the lists are optional."""
    matches = (NAME.match(file_name(path)) for path in paths)
    return [_role(match[2], number) if match else "" for match in matches]


def _role(group: str, number: int) -> str:
    return "test" if (int(group[1:]) - 1) // TEST_GROUPS == number - 1 else "train"


def label_ucf101(listing: Listing) -> Listing:
    splits = {
        match[0].lower(): LISTS[path.name.lower()]
        for path in listing.lists
        if path.name.lower() in LISTS
        for line in read_lines(path)
        if (match := NAME.search(line))
    }
    items, found = [], set()
    for item in listing.items:
        if match := NAME.match(file_name(item.path)):
            label = match[1].replace("HandStand", "Handstand")  # The folder's spelling.
            split = splits.get(match[0].lower(), _role(match[2], 1))
            item = item._replace(label=label, group=f"{label}_{match[2]}", split=split)
            found.add(match[0].lower())
        items.append(item)
    return below_wrappers(listing, items, missing=len(splits.keys() - found))
