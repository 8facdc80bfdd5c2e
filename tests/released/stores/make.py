"""Writes format-1.tar.gz. It was run once, in a checkout of release 0.1.0 (commit 0b97fee):

    PYTHONPATH=CHECKOUT python -P make.py

The archive holds drawn media, a store of every kind of thing, and what that release read from it.
"""

# ruff: noqa: I001  (its imports are those of that release)
import json
import os
import shutil
import tarfile
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image

import graphshot
from graphshot.kg.build import GraphRequest, build_graph
from graphshot.pipeline.datasets import scan
from graphshot.pipeline.store import Store
from graphshot.pipeline.store.table import Table
from graphshot.pipeline.store.units import write_draft
from graphshot.pipeline.store.update import Update
from tests.support import media
from tests.support.plugin import install_stand_ins

HOME = Path("/tmp/graphshot-0.1.0")


def settle(folder):
    """Whole seconds, which an archive keeps exactly."""
    for path in Path(folder).rglob("*"):
        os.utime(path, (1_700_000_000, 1_700_000_000))


def main():
    archive = Path(__file__).resolve().with_name("format-1.tar.gz")
    install_stand_ins(Path(tempfile.mkdtemp()))
    HOME.mkdir()
    os.chdir(HOME)

    media.write_shades(HOME / "images", 6)
    twelve_bits = np.linspace(0, 4095, 64).astype(np.uint16).reshape(8, 8)
    Image.fromarray(twelve_bits).save("images/light/twelve-bits.png")  # Misread as nearly black.
    endless = media.write_image(HOME / "images/dark/endless.jpg", media.noise(1)[0][:16, :16])
    endless.write_bytes(endless.read_bytes()[:-2])  # Refused, though viewers show it.
    Path("images/dark/page.png").write_text("<html>")
    settle("images")
    graphshot.extract("images", backbone="pixels")

    for name, frames in [("walk/a.mp4", 20), ("walk/b.mp4", 8), ("run/c.mp4", 26)]:
        media.write_counting(HOME / "videos" / name, frames)
    settle("videos")
    videos = graphshot.extract("videos", backbone="brightness").feature_set

    sparse = np.eye(5, 80, dtype=np.float32)
    np.savez("sparse.npz", paths=[*"edcba"], labels=[*"xxyy", ""], features=sparse)
    graphshot.import_features("sparse.npz")
    graphshot.export_features("export", features=videos)
    graphshot.import_features("export", name="imported-clips")

    store = Store.open("features.zarr")
    request = {"classes": ["run", "walk"], "examples": {"run": [0], "walk": [1, 2]}}
    graph = build_graph(store, GraphRequest(kind="v-kg", features=videos, **request))

    expected = {"graph": [graph.name, graph.branches[0].adjacency.tolist()], "sets": {}}
    for found in store.feature_sets():
        features = graphshot.load_features(found.name)
        clips = Table(store.files, found).read(np.arange(found.items))
        columns = ("paths", "labels", "groups", "splits", "hashes", "vectors")
        expected["sets"][found.name] = {c: getattr(features, c).tolist() for c in columns} | {
            "clips": clips.clips.tolist()
        }
    Path("expected.json").write_text(json.dumps(expected))

    # A run that was killed: one video is in a unit file, and a clip of the next in a draft.
    media.write_counting(HOME / "videos/run/d.mp4", 17)
    settle("videos")
    with patch.object(Update, "finish", return_value=None):
        graphshot.extract("videos", backbone="brightness")
    media.write_counting(HOME / "videos/run/e.mp4", 24)
    settle("videos")
    (key,) = (item.key for item in scan("folder", "videos").items if item.path == "run/e.mp4")
    first_clip = np.arange(0, 16, 2, dtype=np.float32)
    write_draft(store.files, store.choose(videos).unit_folder, key, 0, [first_clip])

    def anonymous(member):
        return member.replace(uname="", gname="", mtime=int(member.mtime), deep=False)

    with tarfile.open(archive, "w:gz") as tar:
        for name in ("images", "videos", "export", "features.zarr", "expected.json"):
            tar.add(name, filter=anonymous)
    shutil.rmtree(HOME)


if __name__ == "__main__":
    main()
