"""Finding the files that a table's rows mean."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from graphshot.errors import GraphshotError

Parts = tuple[str, ...]
NUMBER = re.compile(r"0*(\d+)(\.0)?")
LABEL_STUDIO_PREFIX = re.compile(r"^.*/data/upload/(\d+/)?[0-9a-f]{8}-|^.*\?d=")


class FileFinder:
    def __init__(self, paths: Sequence[str], root: str) -> None:
        self._paths = {_parts(path): path for path in paths}
        self._root = _parts(root)

    def find(self, name: str, table: Path, from_tool: bool = False) -> str | None:
        """The stored path that ``name`` is, passes through the root to, or is the end of."""
        if from_tool and re.match(r"/data/|\w+://", name):
            name = unquote(LABEL_STUDIO_PREFIX.sub("", name).partition("?")[0])
        parts = _parts(name)
        if parts in self._paths and len(parts) > 1:
            return self._paths[parts]
        for ending in self._endings(parts, from_tool):
            found = self._by_ending.get(_loose(ending)) or []
            if not found and from_tool and ending:  # ActivityNet's videos are saved as v_<id>.
                found = self._by_ending.get(_loose((*ending[:-1], f"v_{ending[-1]}")), [])
            if len(found) > 1:
                found = self._narrow(found, ending, table)
            if len(found) > 1:
                raise GraphshotError(
                    f"{name} in {table} could be {self._paths[found[0]]} or "
                    f"{self._paths[found[1]]}. Write its folder and its ending too."
                )
            if found:
                return self._paths[found[0]]
        return None

    def below(self, folder: str) -> list[str]:
        """The stored paths inside a folder."""
        return self._by_folder.get(_parts(folder), [])

    def _endings(self, parts: Parts, from_tool: bool) -> Iterator[Parts]:
        """A longer path must pass through the root: "test/1.jpg" is not the stored "1.jpg"."""
        yield parts
        for number, part in enumerate(parts[:-1], 1):
            if from_tool or (part,) == self._root[-1:]:
                yield parts[number:]

    def _narrow(self, found: list[Parts], ending: Parts, table: Path) -> list[Parts]:
        """Prefer the exact spelling, then the table's own folder, then train/ for train.csv."""
        home = _parts(str(table.absolute().parent))
        for fits in (
            lambda parts: ending in (parts[-len(ending) :], _stem(parts)[-len(ending) :]),
            lambda parts: self._root + parts[: -len(ending)] == home,
            lambda parts: len(parts) == len(ending),
            lambda parts: any(_word(part) == _word(table.stem) for part in parts[:-1]),
        ):
            found = list(filter(fits, found)) or found
        return found

    @cached_property
    def _by_ending(self) -> dict[Parts, list[Parts]]:
        index = defaultdict(list)
        for parts in self._paths:
            for spelling in {_loose(parts), _loose(_stem(parts))}:
                for start in range(len(parts)):
                    index[spelling[start:]].append(parts)
        return index

    @cached_property
    def _by_folder(self) -> dict[Parts, list[str]]:
        index = defaultdict(list)
        for parts, path in self._paths.items():
            for end in range(len(parts)):
                index[parts[:end]].append(path)
        return index


def _parts(name: str) -> Parts:
    parts = unicodedata.normalize("NFC", name).replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", "."))


def _stem(parts: Parts) -> Parts:
    return (*parts[:-1], parts[-1].rpartition(".")[0] or parts[-1])


def _loose(parts: Parts) -> Parts:
    """Windows ignores case, and a spreadsheet turns the id 007 into 7 or 7.0."""
    return tuple(
        number[1] if (number := NUMBER.fullmatch(part)) else part.casefold() for part in parts
    )


def _word(name: str) -> str:
    """``train`` for train_images, training and trainLabels."""
    found = re.search("train|test|val", name.lower())
    return found[0] if found else name
