"""Checksums, and group metadata that carries one."""

import json
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest as checksum

from graphshot.errors import GraphshotError
from graphshot.pipeline.store.files import Files

FORMAT_VERSION = 2


class DamagedError(GraphshotError):
    """Something in the store is not what was written there."""

    def __init__(self, place: str, remedy: str = "Run `graphshot extract` to repair it") -> None:
        super().__init__(f"{place} is damaged or missing. {remedy}.")
        self.place = place


def row_checksums(rows: np.ndarray) -> np.ndarray:
    return np.fromiter(map(checksum, np.ascontiguousarray(rows)), np.uint64, len(rows))


def group_metadata(attributes: dict[str, Any]) -> bytes:
    checked = attributes and attributes | {"checksum": _signature(attributes)}
    metadata = {"zarr_format": 3, "node_type": "group", "attributes": checked}
    return json.dumps(metadata, indent=2).encode()


def read_attributes(files: Files, group: str) -> dict[str, Any] | None:
    """None if there is no such group. Format 1 has no checksum to compare."""
    path = f"{group}/zarr.json".lstrip("/")
    if (data := files.read(path)) is None:
        return None
    try:
        attributes = dict(json.loads(data)["attributes"])
        if attributes.pop("checksum", None) in (None, _signature(attributes)):
            return attributes
    except (ValueError, LookupError, TypeError):
        pass
    raise DamagedError(f"{files.url}/{path}")


def _signature(attributes: dict[str, Any]) -> str:
    return f"{checksum(json.dumps(attributes).encode()):016x}"
