"""Damage is never read as data, and an extraction restores what was lost and no more."""

import shutil
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

import graphshot
from graphshot.pipeline.store import Store, writing
from graphshot.pipeline.store.checks import DamagedError
from graphshot.pipeline.store.files import LocalFiles
from graphshot.pipeline.store.salvage import seal
from graphshot.pipeline.store.units import read_drafts, write_draft
from graphshot.pipeline.update import Update
from tests.support import media
from tests.support.stores import cut, extract, flip_bit, levels, zero_tail

DAMAGE = [zero_tail, cut, flip_bit, Path.unlink]


def find(pattern):
    (path,) = Path("features.zarr").glob(pattern)
    return path


@pytest.mark.parametrize(
    "damage, lost", [(zero_tail, 5), (cut, 5), (flip_bit, 1), (Path.unlink, 10)]
)
def test_only_the_damaged_rows_are_computed_again(shades, computed, damage, lost):
    damage(find("sets/*/*/vectors/c/0/0"))
    with pytest.raises(DamagedError, match=r"Run `graphshot extract --root .*shades --name"):
        levels()
    assert extract().extracted == len(computed) == lost and levels() == shades


@pytest.mark.parametrize("damage", DAMAGE)
def test_columns_and_metadata_are_restored_without_computing(shades, computed, damage):
    for pattern in (
        *(f"sets/*/*/{column}/c/0" for column in ("label", "hash", "vectors_checksum")),
        *("sets/*/*/vectors/zarr.json", "sets/*/*/zarr.json", "sets/*/zarr.json", "zarr.json"),
    ):
        damage(find(pattern))
        with pytest.raises(graphshot.GraphshotError, match="graphshot extract"):
            levels()
        assert extract(backbone=None).feature_set == "shades-pixels", pattern
        assert levels() == shades and computed == []


def test_an_extraction_finds_damage_that_no_reader_has_met(workdir, computed):
    for name, frames in [("a", 16), ("b", 17)]:
        media.write_counting(workdir / f"v/{name}.mp4", frames)
    extract("v", backbone="brightness")
    before = graphshot.load_features(clips=True)
    computed.clear()
    flip_bit(find("sets/*/*/clip_vectors/c/0/0"))
    cut(find("sets/*/*/key/c/0"))
    extract("v", backbone="brightness")
    assert computed == ["b.mp4"]
    assert (graphshot.load_features(clips=True).vectors == before.vectors).all()


@pytest.mark.parametrize("found_by", ["a reader", "copying"])
def test_decay_that_leaves_no_trace_in_file_times(shades, workdir, computed, found_by):
    flip_bit(find("sets/*/*/vectors/c/0/0"))
    store = Store.open("features.zarr")
    seal(store.files, store.choose())
    if found_by == "a reader":
        with pytest.raises(DamagedError):
            levels()
    else:
        (workdir / "shades/dark/000.png").unlink()
        del shades["dark/000.png"]
    extract()
    assert computed == ["light/007.png"] and levels() == shades


def test_another_set_reuses_no_damaged_row(shades, computed):
    flip_bit(find("sets/*/*/vectors/c/0/0"))
    shutil.copytree("shades", "other")
    assert levels(extract("other").feature_set) == shades and computed == ["light/007.png"]


def test_a_chunk_in_the_place_of_another_is_noticed(workdir, computed, monkeypatch):
    monkeypatch.setattr(writing, "CHUNK_BYTES", 2 * 192 * 4)
    expected = media.write_shades(workdir / "shades", 6)
    extract()
    shutil.copy(find("sets/*/*/vectors/c/0/0"), find("sets/*/*/vectors/c/1/0"))
    assert extract().extracted == 2 and levels() == expected


@pytest.mark.parametrize("damage", [zero_tail, cut, flip_bit, lambda p: p.write_bytes(b"\xff" * 9)])
def test_a_damaged_unit_file_is_computed_again(workdir, computed, damage):
    expected = media.write_shades(workdir / "shades", 4)
    with patch.object(Update, "finish", return_value=None):
        extract()
    damage(find("units/*/*.safetensors"))
    assert extract().extracted == 4 and levels() == expected
    assert graphshot.status().unmerged_units == 0


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_video_resumes_before_a_damaged_draft(workdir, damage):
    files = LocalFiles(workdir)
    for first in range(3):
        write_draft(files, "u", "key", first, [np.full(200, first + 1, np.float32)])
    damage(workdir / "u/key.1.draft")
    assert [clip[0] for clip in read_drafts(files, "u", "key")] == [1]


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_graph_makes_way_for_a_new_one(workdir, damage):
    store = Store.create("features.zarr")
    for pattern in ("graphs/g/*/a/c/0/0", "graphs/g/zarr.json"):
        store.save_graph("g", {"a": np.eye(9)}, {"nodes": ["node"] * 40})
        assert store.load_graph("g")[0]["a"].tolist() == np.eye(9).tolist()
        damage(find(pattern))
        assert store.load_graph("g") is None


def test_importing_again_repairs_an_imported_set(workdir):
    np.savez("f.npz", paths=[*"ab"], features=np.eye(2))
    graphshot.import_features("f.npz")
    zero_tail(find("sets/*/*/vectors/c/0/0"))
    with pytest.raises(DamagedError, match="graphshot import FILE --name f-unknown"):
        levels()
    graphshot.import_features("f.npz")
    assert levels() == {"a": 0.5, "b": 0.5}
