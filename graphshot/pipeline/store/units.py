"""Unit files: what workers write. Each is immutable and has a random name, so none collide."""

import json
import logging
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from graphshot.pipeline.store.checks import DamagedError, checksum
from graphshot.pipeline.store.files import Files, in_parallel
from graphshot.pipeline.store.rows import Rows, Vectors

log = logging.getLogger(__name__)

SUFFIX = ".safetensors"
LONGEST_HEADER = 100_000_000
UNREADABLE = (ValueError, LookupError, TypeError, safetensors.SafetensorError)


class Extracted(NamedTuple):
    key: str
    hash: str
    size: int
    clips: np.ndarray
    times: np.ndarray


def write_unit_file(
    files: Files,
    folder: str,
    items: Sequence[Extracted] = (),
    widths: Sequence[int] = (),
    failures: dict[str, str] | None = None,
    legacy: bool = False,
) -> None:
    tensors = {}
    if items:
        tensors = Vectors.pool([i.clips for i in items], [i.times for i in items])._asdict()
    index = {
        "keys": [item.key for item in items],
        "hashes": [item.hash for item in items],
        "sizes": [item.size for item in items],
        "counts": [len(item.clips) for item in items],
        "widths": list(widths),
        "failures": failures or {},
        "legacy": legacy,
        "checksums": {name: checksum(array.data) for name, array in tensors.items()},
    }
    text = json.dumps(index)
    metadata = {"index": text, "checksum": str(checksum(text.encode()))}
    data = safetensors.numpy.save(tensors, metadata=metadata)
    files.write(f"{folder}/{secrets.token_hex(12)}{SUFFIX}", data)


def read_unit_files(
    files: Files, folder: str, known: Mapping[str, Rows] | None = None, trust: bool = False
) -> dict[str, Rows]:
    """The index of each unit file, by its path. Those that are ``known`` are not read again.

    With ``trust``, vectors that have checksums count as sound until reading them fails.
    """
    paths = [f"{folder}/{name}" for name in files.names(folder) if name.endswith(SUFFIX)]
    found = known or {}
    indexes = in_parallel(files, lambda p: found.get(p) or _read_index(files, p, trust), paths)
    return {path: rows for path, rows in zip(paths, indexes, strict=True) if rows}


def _read_index(files: Files, path: str, trust: bool) -> Rows | None:
    def load() -> Vectors:
        with suppress(*UNREADABLE):
            tensors = safetensors.numpy.load(files.read(path) or b"")
            found = {name: checksum(array.data) for name, array in tensors.items()}
            if found == checksums if checksums else _agree(Vectors(**tensors)):
                return Vectors(**tensors)
        raise DamagedError(f"{files.url}/{path}")

    @cache
    def is_sound() -> bool:
        with suppress(DamagedError):
            return bool((trust and checksums) or load())
        return False

    length = int.from_bytes(files.read(path, 8) or b"", "little")
    if (start := files.read(path, 8 + min(length, LONGEST_HEADER))) is None:
        return None  # Another coordinator has merged and deleted it since it was listed.
    try:
        metadata = json.loads(start[8:])["__metadata__"]
        index = {"legacy": True} | json.loads(metadata["index"])
        checksums, widths = index.pop("checksums", None), tuple(index.pop("widths"))
        if metadata.get("checksum") not in (None, str(checksum(metadata["index"].encode()))):
            raise ValueError
        return Rows(
            **index,
            widths=widths,
            read=lambda rows: load().take(rows),
            sound=lambda rows: np.full(len(rows), is_sound()),
        )
    except UNREADABLE:
        log.warning("%s/%s is damaged, so its files will be computed again", files.url, path)
        return Rows([], [], [], [], (), {}, lambda _: load())


def _agree(vectors: Vectors) -> bool:
    """Format 1 has no checksums, but its pooled vectors repeat what its clips say."""
    clips, times = zip(*vectors.by_item(), strict=True)
    return all(vectors.counts) and np.array_equal(Vectors.pool(clips, times)[0], vectors.pooled)


def write_draft(
    files: Files, folder: str, key: str, first: int, clips: Sequence[np.ndarray]
) -> None:
    """Keep the clips of an unfinished video from ``first`` on, for a rerun to start from."""
    stacked = np.stack(clips)
    tensors = {"clips": stacked, "checksum": np.array([checksum(stacked.data)], np.uint64)}
    files.write(f"{folder}/{key}.{first}.draft", safetensors.numpy.save(tensors))


def read_drafts(files: Files, folder: str, key: str) -> list[np.ndarray]:
    """The video's first clips, up to any draft that is damaged."""
    clips: list[np.ndarray] = []
    while draft := _read_draft(files, f"{folder}/{key}.{len(clips)}.draft"):
        clips.extend(draft["clips"])
    return clips


def is_legacy_draft(files: Files, path: str) -> bool:
    return "checksum" not in _read_draft(files, path)


def _read_draft(files: Files, path: str) -> dict[str, np.ndarray]:
    with suppress(*UNREADABLE):
        draft = safetensors.numpy.load(files.read(path) or b"")
        clips, expected = draft["clips"], draft.get("checksum")
        if clips[-1, -64:].any() if expected is None else expected[0] == checksum(clips.data):
            return draft
    return {}


def list_drafts(files: Files, folder: str) -> dict[str, str]:
    """The key of each draft's video, by the draft's path."""
    names = (name for name in files.names(folder) if name.endswith(".draft"))
    return {f"{folder}/{name}": name.partition(".")[0] for name in names}
