"""Opening a store, and reading its feature sets and graphs."""

import logging
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import Collection
from graphshot.pipeline.store.arrays import decode_array, encode_array
from graphshot.pipeline.store.checks import (
    FORMAT_VERSION,
    DamagedError,
    checksum,
    group_metadata,
    read_attributes,
)
from graphshot.pipeline.store.feature_set import FeatureSet, check_name
from graphshot.pipeline.store.files import Files, open_files
from graphshot.pipeline.store.table import Table

log = logging.getLogger(__name__)

FOLDERS = ("sets", "graphs", "units", "weights")
Result = TypeVar("Result")


def generation(table: str) -> int:
    return int(table.partition("-")[0])


class Store:
    def __init__(self, files: Files, identity: str) -> None:
        self.files, self.url, self.id = files, files.url, identity

    @classmethod
    def find(cls, url: str | Path) -> Self | None:
        files = open_files(url)
        with files.explaining_errors():
            attributes = read_attributes(files, "")
        if attributes is None or not {"graphshot_format", "id"} <= attributes.keys():
            return None
        if (version := attributes["graphshot_format"]) > FORMAT_VERSION:
            raise GraphshotError(f"{files.url} has format version {version}. Upgrade graphshot.")
        return cls(files, attributes["id"])

    @classmethod
    def open(cls, url: str | Path) -> Self:
        if store := cls.find(url):
            return store
        raise GraphshotError(
            f"There is no store at {url}. Run `graphshot extract` first, or pass --store."
        )

    @classmethod
    def create(cls, url: str | Path) -> Self:
        """Open the store for writing: make it, upgrade it or mend its metadata if need be."""
        files, found = open_files(url), None
        with files.explaining_errors():
            root = files.read("zarr.json")
            with suppress(DamagedError):
                found = cls.find(url)
            names = set() if found else set(files.names(""))
            if names - set(FOLDERS) and not names >= set(FOLDERS):
                raise GraphshotError(f"{url} holds other files. Pass a new folder with --store.")
            identity = found.id if found else secrets.token_hex(8)
            metadata = group_metadata({"graphshot_format": FORMAT_VERSION, "id": identity})
            if root != metadata:
                for folder in FOLDERS:
                    files.swap(f"{folder}/zarr.json", None, group_metadata({}))
                files.swap("zarr.json", root, metadata)
            store = cls.open(url)
            for name in store._children("sets"):
                store._mend_pointer(name)
        return store

    def _mend_pointer(self, name: str) -> None:
        """Point a set that has lost its description at its newest whole table."""
        pointer = f"sets/{name}/zarr.json"
        if not (tables := self.tables(name)):
            return
        found = self.files.read(pointer)
        with suppress(DamagedError):
            if self.feature_set(name):
                return
        for table in sorted(tables, key=generation, reverse=True):
            with suppress(DamagedError, KeyError):
                description = (read_attributes(self.files, f"sets/{name}/{table}") or {})["set"]
                self.files.swap(pointer, found, group_metadata(description | {"name": name}))
                return
        if found is not None:
            log.warning("%s/%s is damaged, so that set must be made again", self.url, pointer)
            self.files.write(f"{pointer}.damaged", found)
            self.files.delete(pointer)

    def tables(self, name: str) -> list[str]:
        return [t for t in self.files.names(f"sets/{name}") if re.fullmatch(r"\d+-\w+", t)]

    def feature_set(self, name: str) -> FeatureSet | None:
        attributes = read_attributes(self.files, f"sets/{name}")
        try:
            return FeatureSet.from_json(attributes) if attributes else None
        except (KeyError, TypeError):
            raise DamagedError(f"{self.url}/sets/{name}/zarr.json") from None

    def feature_sets(self) -> list[FeatureSet]:
        with self.files.explaining_errors():
            return [found for name in self._children("sets") if (found := self.feature_set(name))]

    def unmerged_units(self) -> int:
        """Unit files that a running or interrupted extraction has yet to publish."""
        return sum(len(self.files.names(f"units/{name}")) for name in self._children("units"))

    def choose(self, name: str | None = None, dataset: str | None = None) -> FeatureSet:
        """The one feature set that fits."""
        sets = self.feature_sets()
        fitting = [s for s in sets if name in (None, s.name) and dataset in (None, s.dataset)]
        if len(fitting) == 1:
            return fitting[0]
        if not sets:
            raise GraphshotError(
                f"{self.url} holds no features yet. Run `graphshot extract` to its end first."
            )
        problem = "several feature sets" if fitting else f"no feature set for {name or dataset!r}"
        choices = ", ".join(f"{s.name} ({s.dataset}, {s.items} items)" for s in fitting or sets)
        raise GraphshotError(f"{self.url} has {problem}. Choose with --features: {choices}.")

    def load(
        self, name: str | None = None, dataset: str | None = None, *, clips: bool = False
    ) -> Collection:
        """A row for each file, or with ``clips`` for each clip. A folder's are sorted by path."""
        read = Table.clips if clips else Table.features
        return self.read(self.choose(name, dataset), lambda table: read(table, by_path=True))

    def read(self, feature_set: FeatureSet, reader: Callable[[Table], Result]) -> Result:
        """Run ``reader`` on a set's table, again if a newer table replaced it meanwhile."""
        with self.files.explaining_errors():
            while True:
                try:
                    result = reader(Table(self.files, feature_set))
                    if self.is_current(feature_set):
                        return result
                except Exception:
                    if self.is_current(feature_set):
                        raise
                feature_set = self.choose(feature_set.name)

    def is_current(self, feature_set: FeatureSet) -> bool:
        return self.feature_set(feature_set.name) == feature_set

    def save_graph(
        self, name: str, arrays: dict[str, np.ndarray], attributes: dict[str, Any]
    ) -> None:
        """The first graph saved under a name stays. Its metadata, written last, points at it."""
        folder, version = f"graphs/{check_name(name)}", secrets.token_hex(8)
        encoded = {path: data for a in arrays.items() for path, data in encode_array(*a).items()}
        checksums = {path: checksum(data) for path, data in encoded.items()}
        with self.files.explaining_errors():
            for path, data in (encoded | {"zarr.json": group_metadata({})}).items():
                self.files.put(f"{folder}/{version}/{path}", data)
            self.files.flush(f"{folder}/{version}")
            pointer = {"version": version, "arrays": [*arrays], "graph": attributes}
            pointer["files"] = checksums
            if not self.files.swap(f"{folder}/zarr.json", None, group_metadata(pointer)):
                self.files.delete(f"{folder}/{version}")

    def load_graph(self, name: str) -> tuple[dict[str, np.ndarray], dict[str, Any]] | None:
        """None if there is no such graph. A damaged one is removed, to be built again."""
        folder = f"graphs/{check_name(name)}"

        def read(path: str) -> bytes | None:
            data = self.files.read(f"{folder}/{pointer['version']}/{path}")
            if "files" in pointer and checksum(data or b"") != pointer["files"][path]:
                raise ValueError
            return data

        with self.files.explaining_errors():
            try:
                if not (pointer := read_attributes(self.files, folder) or {}):
                    return None
                return {key: decode_array(key, read) for key in pointer["arrays"]}, pointer["graph"]
            except (DamagedError, ValueError, KeyError):
                log.warning("%s/%s is damaged, so the graph is built again", self.url, folder)
                self.files.delete(folder)
                return None

    def graphs(self) -> list[str]:
        names = self._children("graphs")
        return [name for name in names if "zarr.json" in self.files.names(f"graphs/{name}")]

    def _children(self, folder: str) -> list[str]:
        return [name for name in self.files.names(folder) if name != "zarr.json"]
