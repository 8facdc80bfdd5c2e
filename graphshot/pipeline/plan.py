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
        self._recognised: set[str] = set()
        self.damaged: set[str] = set()
        """The keys of the items that met a damaged row."""
        own = sorted(own, key=lambda rows: rows.legacy)
        by_key = {item.key: item for item in items}
        for rows in own:
            self._claim(rows, [(by_key[k], row) for row, k in enumerate(rows.keys) if k in by_key])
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
        return set(rows.hashes) <= self._recognised

    def _match_contents(self, unknown: list[Item], sources: list[Rows]) -> None:
        sizes = {size for rows in sources for size in rows.sizes}
        self._learn(content_hash, [item for item in unknown if item.size in sizes], self._hashes)
        by_hash: dict[str | None, list[Item]] = {}
        for item in unknown:
            by_hash.setdefault(self._hashes.get(item.key), []).append(item)
        for rows in sources:
            found = {digest: row for row, digest in enumerate(rows.hashes) if digest in by_hash}
            self._claim(rows, [(i, row) for digest, row in found.items() for i in by_hash[digest]])

    def _claim(self, rows: Rows, matches: list[tuple[Item, int]]) -> None:
        self._recognised.update(rows.hashes[row] for _, row in matches)
        if not (matches := [match for match in matches if match[0].key not in self._located]):
            return
        if rows.legacy:
            self._learn(was_misread, [item for item, _ in matches], self._misread)
        sound = rows.sound(np.array([row for _, row in matches])).tolist()
        for (item, row), is_sound in zip(matches, sound, strict=True):
            if not is_sound:
                self.damaged.add(item.key)
            elif not (rows.legacy and self._misread.get(item.key)):
                # A table of format 1 has no spare copy of its hashes.
                rows.hashes[row] = rows.hashes[row] or content_hash(self._root / item.path)
                self._located[item.key] = rows, row

    def _learn(
        self, read: Callable[[Path], Fact], items: list[Item], facts: dict[str, Fact]
    ) -> None:
        def remember(batch: list[Item]) -> int:
            for item in batch:
                with suppress(OSError):  # Extraction will report it.
                    facts[item.key] = read(self._root / item.path)
            return len(batch)

        items = [item for item in items if item.key not in facts]
        batches = [items[start : start + 64] for start in range(0, len(items), 64)]
        bar = tqdm(total=len(items), desc="Recognising files", unit="file", delay=1, disable=None)
        with bar, ThreadPoolExecutor(count_cores()) as pool:
            for done in pool.map(remember, batches):
                bar.update(done)
