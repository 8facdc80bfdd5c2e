"""Unit files: what workers write. Each is immutable and has a random name, so none collide."""

import json
import secrets
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from graphshot.pipeline.store.files import Files, LocalFiles
from graphshot.pipeline.store.rows import Rows, Vectors

SUFFIX = ".safetensors"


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
) -> None:
    index = {
        "keys": [item.key for item in items],
        "hashes": [item.hash for item in items],
        "sizes": [item.size for item in items],
        "counts": [len(item.clips) for item in items],
        "widths": list(widths),
        "failures": failures or {},
    }
    tensors = {}
    if items:
        tensors = Vectors.pool([i.clips for i in items], [i.times for i in items])._asdict()
    data = safetensors.numpy.save(tensors, metadata={"index": json.dumps(index)})
    files.write(f"{folder}/{secrets.token_hex(12)}{SUFFIX}", data)


def read_unit_files(files: Files, folder: str) -> dict[str, Rows]:
    """The index of each unit file, by its path."""
    paths = [f"{folder}/{name}" for name in files.names(folder) if name.endswith(SUFFIX)]
    with ThreadPoolExecutor(1 if isinstance(files, LocalFiles) else 32) as pool:
        indexes = pool.map(lambda path: _read_index(files, path), paths)
        return {path: rows for path, rows in zip(paths, indexes, strict=True) if rows}


def _read_index(files: Files, path: str) -> Rows | None:
    def read(rows: np.ndarray) -> Vectors:
        if (data := files.read(path)) is None:
            raise FileNotFoundError(f"{path} is gone")
        return Vectors(**safetensors.numpy.load(data)).take(rows)

    length = int.from_bytes(files.read(path, 8) or b"", "little")
    if not (start := files.read(path, 8 + length)):
        return None  # Another coordinator has merged and deleted it since it was listed.
    index = json.loads(json.loads(start[8:])["__metadata__"]["index"])
    return Rows(**index | {"widths": tuple(index["widths"])}, read=read)


def write_draft(
    files: Files, folder: str, key: str, first: int, clips: Sequence[np.ndarray]
) -> None:
    """Keep the clips of an unfinished video from ``first`` on, for a rerun to start from."""
    files.write(f"{folder}/{key}.{first}.draft", safetensors.numpy.save({"clips": np.stack(clips)}))


def read_drafts(files: Files, folder: str, key: str) -> list[np.ndarray]:
    clips: list[np.ndarray] = []
    while data := files.read(f"{folder}/{key}.{len(clips)}.draft"):
        clips.extend(safetensors.numpy.load(data)["clips"])
    return clips


def list_drafts(files: Files, folder: str) -> dict[str, str]:
    """The key of each draft's video, by the draft's path."""
    names = (name for name in files.names(folder) if name.endswith(".draft"))
    return {f"{folder}/{name}": name.partition(".")[0] for name in names}
