"""Listing the files under a folder."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

from graphshot.errors import GraphshotError
from graphshot.pipeline.items import Failure, Item, item_key
from graphshot.pipeline.media import holds_media, is_media, mostly_videos, why_unsupported

log = logging.getLogger(__name__)

MAX_FILES = 5_000_000
CLUTTER = {
    "__MACOSX",
    "__pycache__",
    "lost+found",
    "@eaDir",
    "$RECYCLE.BIN",
    "System Volume Information",
}
NOT_DATA = {"classifier.safetensors", "pyvenv.cfg"}
"""A folder with one of these is a saved model or a Python environment, and no class."""
SIDECARS = (".json", ".xml", ".xmp", ".npy", ".srt", ".yaml")
"""There may be one beside every picture, so they are not opened to see what they hold."""


@dataclass(frozen=True)
class Listing:
    root: Path
    items: list[Item] = field(default_factory=list)
    lists: list[Path] = field(default_factory=list)
    """The text and CSV files, among which are a benchmark's official lists."""
    unreadable: list[Failure] = field(default_factory=list)
    missing: int = 0
    """Entries of the official lists that have no file."""

    @property
    def mostly_videos(self) -> bool:
        return mostly_videos([item.path for item in self.items])


def walk(root: Path) -> Listing:
    """Every video and image, sorted by path. Links are followed; hidden files are ignored."""
    listing = Listing(root)
    for entry, path in _entries(str(root), "", frozenset()):
        if is_media(entry.name):
            add_file(listing, path, entry)
        elif entry.name.lower().endswith((".txt", ".csv")):
            listing.lists.append(Path(entry.path))
        elif reason := why_unsupported(entry.name):
            listing.unreadable.append(Failure(_printable(path), reason))
        elif entry.is_symlink() and not Path(entry).exists():
            log.warning("%s leads to %s, which is not there", path, Path(entry).readlink())
        elif not entry.name.lower().endswith(SIDECARS) and holds_media(Path(entry.path)):
            add_file(listing, path, entry)
        if len(listing.items) > MAX_FILES:
            raise GraphshotError(
                f"{root} has more than the limit of {MAX_FILES:,} files. Split it."
            )
    listing.items.sort(key=attrgetter("path"))
    listing.lists.sort()
    return listing


def has_media(root: str) -> bool:
    """False too for a folder that is not there, as on a drive that is not mounted."""
    entries = _entries(root, "", frozenset()) if os.path.isdir(root) else ()  # noqa: PTH112
    return any(e.is_file() and (is_media(e.name) or holds_media(Path(e))) for e, _ in entries)


def add_file(listing: Listing, path: str, file: os.DirEntry[str] | Path) -> None:
    try:
        status = file.stat()
        if not file.is_file():
            raise OSError(None, "not an ordinary file")
        key = item_key(path, status.st_size, status.st_mtime_ns)
        listing.items.append(Item(path, status.st_size, key))
    except OSError as error:
        listing.unreadable.append(Failure(path, f"cannot be read ({error.strerror})"))
    except UnicodeEncodeError:
        listing.unreadable.append(Failure(_printable(path), "its name is not UTF-8; rename it"))


def _printable(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")


def _entries(
    folder: str, prefix: str, ancestors: frozenset[str]
) -> Iterator[tuple[os.DirEntry[str], str]]:
    real = os.path.realpath(folder)
    if real in ancestors:
        return
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        # Going on would train without everything inside it.
        raise GraphshotError(
            f"Cannot list {folder}: {error.strerror}. Fix its permissions, or move it away."
        ) from None
    if prefix and NOT_DATA & {entry.name for entry in entries}:
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.name in CLUTTER or entry.name.endswith(".zarr"):
            continue
        if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112
            yield from _entries(entry.path, f"{prefix}{entry.name}/", ancestors | {real})
        else:
            yield entry, prefix + entry.name
