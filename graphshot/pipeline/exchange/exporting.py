"""Writing a table as files."""

import io
import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from graphshot.pipeline.atomic import refuse_foreign_files, replacing, write_file
from graphshot.pipeline.store.checks import checksum
from graphshot.pipeline.store.rows import blocks_of
from graphshot.pipeline.store.table import Table

COLUMNS = {
    "paths": "path",
    "labels": "label",
    "groups": "group",
    "splits": "split",
    "hashes": "hash",
}
TIMES_SUFFIX = ".times.csv"
INDEX = "index.json"


def _provenance(table: Table) -> dict[str, Any]:
    about = table.description
    return {"settings": [*map(asdict, about.settings)], "widths": about.widths}


def write_npz(table: Table, path: Path) -> None:
    refuse_foreign_files([path], _is_our_npz)
    features = table.features()
    columns = {name: getattr(features, name) for name in COLUMNS}
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez(file, features=features.vectors, about=json.dumps(_provenance(table)), **columns)


def _is_our_npz(path: Path) -> bool:
    with np.load(path) as arrays:
        return {*arrays} == {"features", "about", *COLUMNS} and "settings" in str(arrays["about"])


def write_parquet(table: Table, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    def is_ours(found: Path) -> bool:
        schema = pyarrow.parquet.read_schema(found)
        return b"graphshot" in schema.metadata and schema.names == [*COLUMNS.values(), "features"]

    refuse_foreign_files([path], is_ours)
    vectors = table.features().vectors
    columns = {name: table.column(name).tolist() for name in COLUMNS.values()}
    lists = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    metadata = {"graphshot": json.dumps(_provenance(table))}
    with replacing(path) as temporary:
        pyarrow.parquet.write_table(
            pa.table(columns | {"features": lists}, metadata=metadata), temporary
        )


def write_clips(table: Table, folder: Path) -> None:
    """``a/b.mp4`` gives ``a/b.npy`` (clips, width) and ``a/b.times.csv``."""
    columns = {plural: table.column(name).tolist() for plural, name in COLUMNS.items()}
    stems = _stems(columns["paths"])
    names = [stem + suffix for stem in stems for suffix in (".npy", TIMES_SUFFIX)]
    written, rows = _claim(folder, names), np.arange(len(stems))
    # The index goes first, so that what an interrupted export leaves is known to be ours.
    index = _provenance(table) | {"checksums": written}
    write_file(folder / INDEX, json.dumps(index).encode())
    for block in blocks_of(table.counts, sum(table.description.widths)):
        items = table.read(rows[block]).by_item()
        for stem, (clips, times) in zip(stems[block], items, strict=True):
            (folder / stem).parent.mkdir(parents=True, exist_ok=True)
            np.save(array := io.BytesIO(), clips)
            np.savetxt(text := io.BytesIO(), times, "%.6f", ",", header="start,end", comments="")
            for name, data in {f"{stem}.npy": array, stem + TIMES_SUFFIX: text}.items():
                (folder / name).write_bytes(data.getvalue())
                written[name] = checksum(data.getvalue())
    index |= columns | {"files": names[::2]}
    write_file(folder / INDEX, json.dumps(index).encode())


def _claim(folder: Path, names: list[str]) -> dict[str, int | None]:
    """Refuses to take another file's place. Returns the checksums of the files that will stay."""
    refuse_foreign_files([folder / INDEX], _earlier_files)
    earlier = _earlier_files(folder / INDEX) if (folder / INDEX).exists() else {}

    def is_ours(path: Path) -> bool:
        return earlier[path.relative_to(folder).as_posix()] in (None, checksum(path.read_bytes()))

    refuse_foreign_files((folder / name for name in names), is_ours)
    return earlier | dict.fromkeys(names)


def _earlier_files(path: Path) -> dict[str, int | None]:
    """The files that an index lists. Release 0.1.0 recorded no checksums."""
    index = json.loads(path.read_text())
    if not (index["widths"] and index["settings"][0]["backbone"]):
        return {}
    stems = [name.removesuffix(".npy") for name in index.get("files", ())]
    listed = dict.fromkeys(stem + suffix for stem in stems for suffix in (".npy", TIMES_SUFFIX))
    return listed | index.get("checksums", {})


def _stems(paths: list[str]) -> list[str]:
    """Paths without suffixes, unless two would collide. None can lead out of the folder."""
    safe = [
        "/".join(p for p in PurePosixPath(path).parts if p not in ("..", "/", "//"))
        for path in paths
    ]
    stems = [str(PurePosixPath(path).with_suffix("")) for path in safe]
    uses = Counter(stem.lower() for stem in stems)
    return [
        stem if uses[stem.lower()] == 1 else path for stem, path in zip(stems, safe, strict=True)
    ]
