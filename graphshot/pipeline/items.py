"""One file of a dataset."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from graphshot.pipeline.cache import file_hash


class Item(NamedTuple):
    path: str
    """Relative to the dataset's root, with forward slashes."""
    size: int
    key: str
    """Changes when the file does. Work is the keys that are not yet stored."""
    label: str = ""
    group: str = ""
    split: str = ""


@dataclass(frozen=True)
class Failure:
    path: str
    reason: str


def item_key(path: str, size: int, modified_ns: int) -> str:
    return hashlib.blake2b(f"{size} {modified_ns} {path}".encode(), digest_size=12).hexdigest()


def content_hash(path: Path) -> str:
    return file_hash(path)[:32]
