"""HMDB51 (Kuehne et al.), with its official splits."""

import re
from collections.abc import Iterable
from itertools import product
from pathlib import Path

from graphshot.errors import GraphshotError
from graphshot.pipeline.datasets.official import below_wrappers, file_name, folder_name
from graphshot.pipeline.datasets.walk import Listing
from graphshot.pipeline.lists import read_lines

SPLITS = {"1": "train", "2": "test"}
ENTRY = re.compile(r"(.+)\.\w+\s+([012])")
TAGS = re.compile(r"(_[a-z]{1,2}_[cn]m_np\d_[a-z]+_[a-z]+_\d+)$")


def hmdb51_split(paths: Iterable[str], root: str | Path, number: int) -> list[str]:
    """From the lists under ``root``, or beside it or its parent, where ``extract`` found them."""
    folders = [Path(root), *Path(root).parents[:2]] if root else []
    for folder, depth in product(folders, range(3)):
        if entries := _entries(folder.glob(f"{'*/' * depth}*_test_split{number}.txt"), number):
            return [entries.get(_stem(path), ("", ""))[1] for path in paths]
    raise GraphshotError(
        f"HMDB51's lists <class>_test_split{number}.txt are not in or beside {str(root)!r}. "
        "Put them in the folder of the videos, and extract from there."
    )


def _entries(lists: Iterable[Path], number: int) -> dict[str, tuple[str, str]]:
    """The class and role of each clip, by its name."""
    suffix = f"_test_split{number}.txt"
    return {
        file_name(match[1]): (path.name.removesuffix(suffix), SPLITS.get(match[2], ""))
        for path in lists
        if path.name.endswith(suffix) and not path.name.startswith(".")
        for line in read_lines(path)
        if (match := ENTRY.fullmatch(line))
    }


def _stem(path: str) -> str:
    return file_name(path).rpartition(".")[0]


def label_hmdb51(listing: Listing) -> Listing:
    entries = _entries(listing.lists, 1)
    items, found = [], set()
    for item in listing.items:
        stem = _stem(item.path)
        label, split = entries.get(stem, (folder_name(item.path), ""))
        source = TAGS.sub("", stem).removesuffix(f"_{label}")
        items.append(item._replace(label=label, group=source, split=split))
        found.add(stem)
    return below_wrappers(listing, items, missing=len(entries.keys() - found))
