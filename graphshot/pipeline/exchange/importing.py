"""Reading features that graphshot or another tool exported."""

import json
import unicodedata
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.exchange.exporting import COLUMNS, INDEX, TIMES_SUFFIX
from graphshot.pipeline.labels.gather import MISSING
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.store.rows import Vectors

EXPECTED = (
    "Pass an .npz with the arrays paths, labels and features (items × width), saved without "
    "pickle, or a folder with one .npy for each item."
)


@dataclass(frozen=True)
class Imported:
    columns: dict[str, list[str]]
    vectors: Vectors
    settings: tuple[Settings, ...]
    widths: tuple[int, ...]
    has_labels: bool
    """If so, an item without one is unlabelled, whatever its folder."""


def read_features(path: Path) -> Imported:
    try:
        about, vectors = _read_folder(path) if path.is_dir() else _read_npz(path)
        columns = {name: [*map(_text, about[name])] for name in COLUMNS if name in about}
        has_labels = any(columns.get("labels", ()))
        for name in columns.keys() & {"labels", "groups", "splits"}:
            cells = (unicodedata.normalize("NFC", cell) for cell in columns[name])
            columns[name] = ["" if MISSING.fullmatch(cell.strip()) else cell for cell in cells]
        paths = columns["paths"] = [path.replace("\\", "/") for path in columns["paths"]]
        if {len(column) for column in columns.values()} != {len(vectors.pooled)}:
            raise ValueError("its arrays differ in length")
        if len(set(paths)) < len(paths) or not all(paths):
            raise ValueError("a path is empty or appears twice")
        if len(broken := np.flatnonzero(~np.isfinite(vectors.pooled).all(axis=1))):
            raise ValueError(f"the features of {paths[broken[0]]} are not finite")
        settings = tuple(Settings(**values) for values in about.get("settings", ()))
        return Imported(columns, vectors, settings, tuple(about.get("widths", ())), has_labels)
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise GraphshotError(f"Cannot import {path}: {error}. {EXPECTED}") from None


def _text(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def _read_npz(path: Path) -> tuple[dict[str, Any], Vectors]:
    with np.lib.npyio.NpzFile(path.open("rb"), own_fid=True) as arrays:
        features = arrays["features"].astype(np.float32, copy=False)
        if features.ndim != 2 or not features.size:
            raise ValueError(f"features has the shape {features.shape}")
        about = json.loads(str(arrays["about"])) if "about" in arrays else {}
        about |= {name: arrays[name].tolist() for name in COLUMNS if name in arrays}
    items = len(features)
    return about, Vectors(features, features, np.zeros((items, 2)), np.ones(items, dtype=int))


def _read_folder(folder: Path) -> tuple[dict[str, Any], Vectors]:
    if (folder / INDEX).exists():
        about = json.loads((folder / INDEX).read_text())
    else:
        found = (file.relative_to(folder) for file in folder.rglob("*.npy"))
        names = sorted(str(f) for f in found if not any(part[0] == "." for part in f.parts))
        about = {"files": names, "paths": names}
    clips: list[np.ndarray] = []
    times = []
    for name in about["files"]:
        clips.append(np.atleast_2d(np.load(folder / name)))
        if clips[-1].shape[1:] != clips[0].shape[-1:] or not clips[-1].size:
            raise ValueError(f"{name} has the shape {clips[-1].shape}")
        listed = folder / (name.removesuffix(".npy") + TIMES_SUFFIX)
        unknown = np.zeros((len(clips[-1]), 2))
        times.append(
            np.loadtxt(listed, delimiter=",", skiprows=1, ndmin=2) if listed.exists() else unknown
        )
        if times[-1].shape != unknown.shape:
            raise ValueError(f"{listed.name} needs one start and end for each clip")
    if not clips:
        raise ValueError("it holds no .npy file")
    return about, Vectors.pool(clips, times)
