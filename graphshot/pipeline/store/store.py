"""Opening a store, and reading its feature sets and graphs."""

import json
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.collection import Collection
from graphshot.pipeline.store.feature_set import FeatureSet, check_name
from graphshot.pipeline.store.files import Files, open_files
from graphshot.pipeline.store.table import Table

FORMAT_VERSION = 1
FOLDERS = ("sets", "graphs", "units", "weights")
Result = TypeVar("Result")


def group_metadata(attributes: dict[str, Any]) -> bytes:
    metadata = {"zarr_format": 3, "node_type": "group", "attributes": attributes}
    return json.dumps(metadata, indent=2).encode()


class Store:
    def __init__(self, files: Files, identity: str) -> None:
        self.files, self.url, self.id = files, files.url, identity

    @classmethod
    def find(cls, url: str | Path) -> Self | None:
        files = open_files(url)
        with files.explaining_errors():
            attributes = _attributes(files, "")
        if attributes is None or "graphshot_format" not in attributes:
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
        """Open the store, making it if need be."""
        if store := cls.find(url):
            return store
        files = open_files(url)
        with files.explaining_errors():
            if set(files.names("")) - set(FOLDERS) and not cls.find(url):
                raise GraphshotError(f"{url} holds other files. Pass a new folder with --store.")
            for folder in FOLDERS:
                files.swap(f"{folder}/zarr.json", None, group_metadata({}))
            identity = {"graphshot_format": FORMAT_VERSION, "id": secrets.token_hex(8)}
            files.swap("zarr.json", None, group_metadata(identity))
        return cls.open(url)

    def feature_set(self, name: str) -> FeatureSet | None:
        attributes = _attributes(self.files, f"sets/{name}/")
        return FeatureSet.from_json(attributes) if attributes else None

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
        """A row for each file, or with ``clips`` for each clip."""
        return self.read(self.choose(name, dataset), Table.clips if clips else Table.features)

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
        with self.files.explaining_errors():
            group = self.files.group(f"{folder}/{version}", mode="w")
            for key, array in arrays.items():
                group.create_array(key, data=array, chunks=tuple(max(1, n) for n in array.shape))
            self.files.flush(f"{folder}/{version}")
            pointer = {"version": version, "arrays": list(arrays), "graph": attributes}
            if not self.files.swap(f"{folder}/zarr.json", None, group_metadata(pointer)):
                self.files.delete(f"{folder}/{version}")

    def load_graph(self, name: str) -> tuple[dict[str, np.ndarray], dict[str, Any]] | None:
        with self.files.explaining_errors():
            if not (pointer := _attributes(self.files, f"graphs/{check_name(name)}/")):
                return None
            group = self.files.group(f"graphs/{name}/{pointer['version']}")
            return {key: group[key][...] for key in pointer["arrays"]}, pointer["graph"]

    def graphs(self) -> list[str]:
        names = self._children("graphs")
        return [name for name in names if "zarr.json" in self.files.names(f"graphs/{name}")]

    def _children(self, folder: str) -> list[str]:
        return [name for name in self.files.names(folder) if name != "zarr.json"]


def _attributes(files: Files, group: str) -> dict[str, Any] | None:
    data = files.read(f"{group}zarr.json")
    try:
        return None if data is None else json.loads(data).get("attributes", {})
    except ValueError:
        raise GraphshotError(
            f"{files.url}/{group}zarr.json is damaged. Restore it, or extract into a new --store."
        ) from None
