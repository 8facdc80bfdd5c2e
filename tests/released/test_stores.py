"""A store that release 0.1.0 wrote opens whole, and can be updated. See stores/make.py."""

import json
import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import graphshot
from graphshot.api.stores import load_current
from graphshot.pipeline.datasets.loose import list_paths
from graphshot.pipeline.plan import Plan
from graphshot.pipeline.store import Store
from graphshot.pipeline.store.arrays import Matrix
from graphshot.pipeline.store.checks import DamagedError
from graphshot.pipeline.store.files import LocalFiles
from graphshot.pipeline.store.reuse import reusable_rows
from tests.support import media
from tests.support.stores import cut, levels, zero_tail

IMAGES, VIDEOS, MISREAD = "images-pixels", "videos-brightness", "light/twelve-bits.png"
FAILED = ["dark/endless.jpg", "dark/page.png"]


@pytest.fixture
def expected(workdir):
    """Unpacks the archive, and points its sets at the place where their folders now are."""
    with tarfile.open(Path(__file__).parent / "stores/format-1.tar.gz") as archive:
        archive.extractall(filter="data")
    store = Store.open("features.zarr")
    for found in (found for found in store.feature_sets() if found.root):
        moved = replace(found, root=str(workdir / Path(found.root).name))
        pointer, units = Path(store.url, "sets", found.name, "zarr.json"), Path(store.url)
        pointer.write_text(pointer.read_text().replace(found.root, moved.root))
        if (units / found.unit_folder).exists():
            (units / found.unit_folder).rename(units / moved.unit_folder)
    return json.loads(Path("expected.json").read_text())


def test_every_kind_opens_whole(expected):
    status = graphshot.status()
    assert [found.name for found in status.feature_sets] == [*expected["sets"]]
    assert status.unmerged_units == 2
    for name, columns in expected["sets"].items():
        assert graphshot.load_features(name, clips=True).vectors.tolist() == columns.pop("clips")
        features = graphshot.load_features(name)
        assert {column: getattr(features, column).tolist() for column in columns} == columns
    name, adjacency = expected["graph"]
    assert Store.open("features.zarr").load_graph(name)[0]["v-kg_adjacency"].tolist() == adjacency


def test_misread_and_refused_files_are_computed_again_once(expected, computed):
    before = levels(IMAGES)
    for _ in range(2):
        result = graphshot.extract("images")
        assert sorted(computed) == [*FAILED, MISREAD]
        assert (result.feature_set, result.left, result.kept) == (IMAGES, [], 0)
        assert [failure.path for failure in result.failed] == ["dark/page.png"]
    after = levels(IMAGES)
    assert before.pop(MISREAD) < 20 and after[MISREAD] > 100 and before.items() <= after.items()


def test_a_misread_vector_is_never_reused(expected, workdir, computed):
    store = Store.open("features.zarr")

    def pending():
        donors = reusable_rows(store, store.feature_sets(), store.choose(IMAGES).settings)
        plan = Plan(workdir, list_paths(["light"]).items, [], donors)
        return [item.path for item in plan.pending]

    (workdir / "images/light").rename("light")
    assert pending() == [MISREAD]
    assert graphshot.extract("images").kept == 4 and pending() == [MISREAD]
    (workdir / "light").rename("images/light")
    computed.clear()
    assert media.stored_levels(load_current(IMAGES))[MISREAD] > 100 and computed == [MISREAD]


def test_an_interrupted_run_resumes_from_its_unit_file_and_draft(expected, computed):
    result = graphshot.extract("videos")
    assert (result.feature_set, result.items, result.clips) == (VIDEOS, 5, 2)
    assert computed == ["run/e.mp4"] and graphshot.status().unmerged_units == 0
    clips = graphshot.load_features(VIDEOS, clips=True)
    assert media.frame_numbers(clips.vectors[clips.paths == "run/e.mp4", 0]) == [0, 8, 16]
    old = ~np.isin(clips.paths, ["run/d.mp4", "run/e.mp4"])
    assert clips.vectors[old].tolist() == expected["sets"][VIDEOS]["clips"]


def test_a_moved_folder_and_an_old_export_are_recognised(expected, computed):
    shutil.move("images", "elsewhere")
    assert graphshot.extract("elsewhere").feature_set == IMAGES
    assert graphshot.import_features("export").name == "imported-clips"
    assert graphshot.export_features("export", features=VIDEOS).items == 3


@pytest.mark.parametrize("damage", [zero_tail, cut, Path.unlink])
@pytest.mark.parametrize("array", ["vectors", "label", "hash"])
def test_damage_is_noticed_without_checksums(expected, computed, damage, array):
    before = levels(IMAGES)
    del before[MISREAD]
    (path,) = (
        p for p in Path().glob(f"features.zarr/sets/{IMAGES}/*/{array}/c/**/*") if p.is_file()
    )
    damage(path)
    with pytest.raises(DamagedError):
        levels(IMAGES)
    graphshot.extract("images")
    assert before.items() <= levels(IMAGES).items()
    assert ("dark/001.png" in computed) == (array == "vectors" and damage is Path.unlink)


def test_a_zeroed_unit_file_is_computed_again(expected, computed):
    (path,) = Path().glob("features.zarr/units/*/*.safetensors")
    path.write_bytes(path.read_bytes()[:-16] + bytes(16))
    graphshot.extract("videos")
    assert sorted(computed) == ["run/d.mp4", "run/e.mp4"]


def test_a_zeroed_block_among_a_networks_vectors_is_noticed(workdir):
    values, files = np.ones((8, 768), np.float32), LocalFiles(workdir)
    values.ravel()[2048:3072] = 0
    files.write("vectors/c/0/0", values.tobytes())
    sound = Matrix(files, "vectors", 8, 768, 8, None, from_network=True).read(np.arange(8))
    assert np.flatnonzero(~sound).tolist() == [2, 3]
