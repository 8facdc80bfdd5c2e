"""zarr arrays as plain files, so that each file can be checked before it is decoded."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphshot.pipeline.store.checks import row_checksums
from graphshot.pipeline.store.files import Files, in_parallel

PAGE = 1024
"""The float32 values in one block of a disk."""


def encode_array(name: str, values: np.ndarray | None = None, **layout: Any) -> dict[str, bytes]:
    """The files of a small array in one compressed chunk, or only the metadata of a ``layout``."""
    import zarr

    if values is not None:
        layout = {"data": values, "chunks": tuple(max(1, n) for n in values.shape)}
    written: dict[str, Any] = {}
    zarr.create_array(written, zarr_format=3, config={"write_empty_chunks": True}, **layout)
    return {f"{name}/{key}": buffer.to_bytes() for key, buffer in written.items()}


def decode_array(name: str, read: Callable[[str], bytes | None]) -> np.ndarray:
    """Raises ValueError for files that make no array."""
    import zarr
    from zarr.buffer.cpu import Buffer

    metadata = read(f"{name}/zarr.json") or b""
    try:
        shape, chunk = read_layout(metadata)
        chunks = [f"c/{n}" + "/0" * (len(shape) - 1) for n in range(-(-shape[0] // chunk))]
    except IndexError:
        chunks = ["c"]  # A single number.
    found = {"zarr.json": metadata} | {key: read(f"{name}/{key}") for key in chunks}
    buffers: Any = {key: Buffer.from_bytes(data) for key, data in found.items() if data is not None}
    try:
        return np.asarray(zarr.open_array(buffers, mode="r", zarr_format=3)[...])
    except Exception as error:  # The codecs' errors share no base class.
        raise ValueError(error) from error


def read_layout(metadata: bytes) -> tuple[list[int], int]:
    """An array's shape, and the rows in each of its chunks."""
    try:
        about = json.loads(metadata)
        return about["shape"], about["chunk_grid"]["configuration"]["chunk_shape"][0]
    except (KeyError, TypeError) as error:
        raise ValueError(error) from error


@dataclass(frozen=True)
class Matrix:
    """A float32 array in uncompressed chunks of whole rows, where damage costs only its rows."""

    files: Files
    path: str
    height: int
    width: int
    chunk: int
    checksums: np.ndarray | None
    """One for each row. Format 1 has none."""
    from_network: bool

    def chunk_path(self, number: int) -> str:
        return f"{self.path}/c/{number}/0"

    def read(self, rows: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Which of these rows are sound. Their values go into ``out``."""
        sound = np.empty(len(rows), bool)

        def read_chunk(places: np.ndarray) -> None:
            number, wanted = rows[places[0]] // self.chunk, rows[places]
            block, inside = self._read_chunk(number), _as_slice(wanted % self.chunk)
            values = block[inside]
            if self.checksums is None:
                held = min(self.chunk, self.height - number * self.chunk)
                sound[places] = _looks_sound(block, held, self.from_network)[inside]
            else:
                sound[places] = row_checksums(values) == self.checksums[wanted]
            if out is not None:
                out[_as_slice(places)] = values

        order = np.argsort(rows, kind="stable")
        ends = np.flatnonzero(np.diff(rows[order] // self.chunk)) + 1
        in_parallel(self.files, read_chunk, np.split(order, ends) if len(rows) else [], large=True)
        return sound

    def _read_chunk(self, number: int) -> np.ndarray:
        """What a short or missing file lacks reads as NaN."""
        data, size = self.files.read(self.chunk_path(number)) or b"", self.chunk * self.width
        if len(data) < 4 * size:
            data = data[: len(data) // 4 * 4].ljust(4 * size, b"\xff")
        return np.frombuffer(data, "<f4", size).reshape(self.chunk, self.width)


def _as_slice(rows: np.ndarray) -> np.ndarray | slice:
    """Consecutive rows as a slice, which saves a copy."""
    return slice(rows[0], rows[-1] + 1) if (np.diff(rows) == 1).all() else rows


def _looks_sound(block: np.ndarray, held: int, from_network: bool) -> np.ndarray:
    """Judge a chunk of ``held`` rows and padding without checksums, by NaN and by runs of zeros."""
    width, values = block.shape[1], block.ravel()
    sound = np.isfinite(block.sum(axis=1))
    if not values[-1]:  # An interrupted copy leaves a file of the full size that ends in zeros.
        written = np.flatnonzero(values)
        end = written[-1] + 1 if len(written) else 0
        zeros = len(values) - end
        # Imported features may be sparse, or hold a row of zeros for an item that failed.
        unlike_the_rest = from_network or (zeros != width and 2 * len(written) >= end)
        if held < len(block) or (unlike_the_rest and zeros >= min(64, width + 1)):
            sound[end // width :] = False
    if from_network:
        pages = values[: len(values) // PAGE * PAGE].reshape(-1, PAGE)
        for page in np.flatnonzero(pages[:, 0] == 0):
            if not pages[page].any():
                sound[page * PAGE // width : -(-(page + 1) * PAGE // width)] = False
    return sound
