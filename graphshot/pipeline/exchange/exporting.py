"""Writing a table as files."""

import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from graphshot.pipeline.atomic import replacing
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
    features = table.features()
    columns = {name: getattr(features, name) for name in COLUMNS}
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez(file, features=features.vectors, about=json.dumps(_provenance(table)), **columns)


def write_parquet(table: Table, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    vectors = table.features().vectors
    columns = {name: table.column(name) for name in COLUMNS.values()}
    lists = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    metadata = {"graphshot": json.dumps(_provenance(table))}
    with replacing(path) as temporary:
        pyarrow.parquet.write_table(
            pa.table(columns | {"features": lists}, metadata=metadata), temporary
        )


def write_clips(table: Table, folder: Path) -> None:
    """``a/b.mp4`` gives ``a/b.npy`` (clips, width) and ``a/b.times.csv``."""
    columns = {plural: table.column(name) for plural, name in COLUMNS.items()}
    stems = _stems(columns["paths"])
    rows = np.arange(len(stems))
    for block in blocks_of(table.counts, sum(table.description.widths)):
        for stem, (clips, times) in zip(
            stems[block], table.read(rows[block]).by_item(), strict=True
        ):
            (folder / stem).parent.mkdir(parents=True, exist_ok=True)
            np.save(folder / f"{stem}.npy", clips)
            np.savetxt(
                folder / f"{stem}{TIMES_SUFFIX}",
                times,
                "%.6f",
                ",",
                header="start,end",
                comments="",
            )
    index = _provenance(table) | columns | {"files": [f"{stem}.npy" for stem in stems]}
    (folder / INDEX).write_text(json.dumps(index))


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
