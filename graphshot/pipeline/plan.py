"""What is already extracted, and what is left to do. Planning imports no torch."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from graphshot.pipeline.devices import count_cores
from graphshot.pipeline.items import Item, content_hash
from graphshot.pipeline.store.rows import Location, Rows

Fact = TypeVar("Fact")


def was_misread(path: Path) -> bool:
    from graphshot.pipeline import misread  # Here, since only old stores need its decoders.

    return misread.was_misread(path)


class Plan:
    """Sorts items into stored, failed and pending.

    ``own`` rows were extracted from this folder, and match by key. A file that was moved, renamed
    or copied has a new key; it matches by its bytes, among own rows and ``donors``. A row that is
    damaged, or that comes from a misreading by the first release, serves no file.
    """

    def __init__(
        self,
        root: Path,
        items: Sequence[Item],
        own: Sequence[Rows],
        donors: Iterable[Rows] = (),
        hashes: dict[str, str] | None = None,
        misread: dict[str, bool] | None = None,
    ) -> None:
        """``hashes`` and ``misread`` remember what files hold, by key, from plan to plan."""
        self._root, self._misread = root, {} if misread is None else misread
        self._hashes = hashes = {} if hashes is None else hashes
        self._located: dict[str, Location] = {}
        self._matched: list[tuple[Rows, dict[str, int]]] = []
        self.damaged: set[str] = set()
        """The keys of the items that met a damaged row."""
        own = sorted(own, key=lambda rows: rows.legacy)
        paths = self._paths = {item.key: item.path for item in items}
        for rows in own:
            self._claim(rows, {key: row for row, key in enumerate(rows.keys) if key in paths})
        # The first release refused files that can be read, so its failures get another try.
        reasons = {
            key: why for rows in own if not rows.legacy for key, why in rows.failures.items()
        }
        if unknown := [i for i in items if i.key not in self._located and i.key not in reasons]:
            self._match_contents(unknown, [*own, *donors])
        located = self._located
        rest = [item for item in items if item.key not in located]
        self.stored: list[tuple[Item, Location]] = [
            (item, located[item.key]) for item in items if item.key in located
        ]
        self.failed = [(item, reasons[item.key]) for item in rest if item.key in reasons]
        self.pending = [item for item in rest if item.key not in reasons]

    def covers(self, rows: Rows) -> bool:
        """Whether the file of every one of these rows is still among the items."""
        found = {source.hashes[n] for source, matches in self._matched for n in matches.values()}
        return set(rows.hashes) <= found

    def _match_contents(self, unknown: list[Item], sources: list[Rows]) -> None:
        sizes = {size for rows in sources for size in rows.sizes}
        self._learn(content_hash, [i.key for i in unknown if i.size in sizes], self._hashes)
        by_hash: dict[str | None, list[str]] = {}
        for item in unknown:
            by_hash.setdefault(self._hashes.get(item.key), []).append(item.key)
        for rows in sources:
            found = enumerate(rows.hashes)
            self._claim(
                rows, {key: row for row, digest in found for key in by_hash.get(digest, ())}
            )

    def _claim(self, rows: Rows, matches: dict[str, int]) -> None:
        """Give the items with these keys those rows, unless they have one or it cannot serve."""
        self._matched.append((rows, matches))
        if not (keys := [key for key in matches if key not in self._located]):
            return
        if rows.legacy:
            self._learn(was_misread, keys, self._misread)
        numbers = [*map(matches.__getitem__, keys)]
        for key, row, sound in zip(keys, numbers, rows.sound(np.array(numbers)), strict=True):
            if not sound:
                self.damaged.add(key)
            elif not (rows.legacy and self._misread.get(key)):
                if not rows.hashes[row]:  # A table of format 1 has no spare copy of that column.
                    rows.hashes[row] = content_hash(self._root / self._paths[key])
                self._located[key] = rows, row

    def _learn(self, read: Callable[[Path], Fact], keys: list[str], facts: dict[str, Fact]) -> None:
        def remember(batch: list[str]) -> int:
            for key in batch:
                with suppress(OSError):  # Extraction will report it.
                    facts[key] = read(self._root / self._paths[key])
            return len(batch)

        keys = [key for key in keys if key not in facts]
        batches = [keys[start : start + 64] for start in range(0, len(keys), 64)]
        bar = tqdm(total=len(keys), desc="Recognising files", unit="file", delay=1, disable=None)
        with bar, ThreadPoolExecutor(count_cores()) as pool:
            for done in pool.map(remember, batches):
                bar.update(done)
