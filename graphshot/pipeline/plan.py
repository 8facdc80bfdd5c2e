"""What is already extracted, and what is left to do. Planning imports no torch."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from tqdm import tqdm

from graphshot.pipeline.devices import count_cores
from graphshot.pipeline.items import Item, content_hash
from graphshot.pipeline.store.rows import Location, Rows


class Plan:
    """Sorts items into stored, failed and pending.

    ``own`` rows were extracted from this folder, and match by key. A file that was moved, renamed
    or copied has a new key; it matches by its bytes, among ``donors`` and own rows now unclaimed.
    """

    def __init__(
        self,
        root: Path,
        items: Sequence[Item],
        own: Sequence[Rows],
        donors: Iterable[Rows] = (),
        hashes: dict[str, str] | None = None,
    ) -> None:
        """``hashes`` remembers content hashes by key, from one plan to the next."""
        hashes = {} if hashes is None else hashes
        by_key = {key: (rows, row) for rows in own for row, key in enumerate(rows.keys)}
        reasons = {key: reason for rows in own for key, reason in rows.failures.items()}
        located = {item.key: by_key.pop(item.key) for item in items if item.key in by_key}
        if unknown := [i for i in items if i.key not in located and i.key not in reasons]:
            spare = [
                *by_key.values(),
                *((rows, n) for rows in donors for n in range(len(rows.keys))),
            ]
            sizes = {rows.sizes[row] for rows, row in spare}
            _hash_files(
                root, [i for i in unknown if i.size in sizes and i.key not in hashes], hashes
            )
            by_hash = {rows.hashes[row]: (rows, row) for rows, row in spare}
            located |= {
                i.key: by_hash[hashes[i.key]] for i in unknown if hashes.get(i.key) in by_hash
            }
        rest = [item for item in items if item.key not in located]
        self.stored: list[tuple[Item, Location]] = [
            (item, located[item.key]) for item in items if item.key in located
        ]
        self.failed = [(item, reasons[item.key]) for item in rest if item.key in reasons]
        self.pending = [item for item in rest if item.key not in reasons]

    def covers(self, rows: Rows) -> bool:
        """Whether every one of these rows is still among the items."""
        return set(rows.hashes) <= {source.hashes[row] for _, (source, row) in self.stored}


def _hash_files(root: Path, items: list[Item], hashes: dict[str, str]) -> None:
    def remember(batch: list[Item]) -> int:
        for item in batch:
            with suppress(OSError):  # Extraction will report it.
                hashes[item.key] = content_hash(root / item.path)
        return len(batch)

    batches = [items[start : start + 64] for start in range(0, len(items), 64)]
    bar = tqdm(total=len(items), desc="Recognising files", unit="file", delay=1, disable=None)
    with bar, ThreadPoolExecutor(count_cores()) as pool:
        for done in pool.map(remember, batches):
            bar.update(done)
