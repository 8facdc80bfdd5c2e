"""A feature set follows its folder, and loses no vector on the way."""

import shutil
from unittest.mock import patch

import numpy as np
import pytest
import zarr

import graphshot
from graphshot.api.stores import load_current
from graphshot.errors import GraphshotError
from graphshot.pipeline.store import Store, writing
from graphshot.pipeline.store.files import LocalFiles
from graphshot.pipeline.store.reuse import reusable_rows
from graphshot.pipeline.update import Update
from tests.support import media
from tests.support.stores import extract, levels

LIGHT = [f"light/{n:03}.png" for n in range(5, 10)]


def test_a_drive_that_is_away_loses_no_vector(shades, workdir, computed, caplog):
    (workdir / "shades/light").rename("drive")
    (workdir / "shades/light").symlink_to(workdir / "drive")
    (workdir / "drive").rename("away")
    result = extract()
    assert (result.items, result.left, result.kept) == (5, LIGHT, 5)
    assert "5 files left shades-pixels" in caplog.text and "light leads to" in caplog.text
    assert graphshot.load_features().classes == ["dark"]
    assert (extract().left, extract().kept) == ([], 5)
    (workdir / "away").rename("drive")
    assert extract().kept == 0 and levels() == shades and computed == []
    assert not [*workdir.glob("features.zarr/sets/*/kept/*/*")]


def test_two_cards_with_the_same_file_names_take_turns(shades, workdir, computed):
    (workdir / "shades").rename("first")
    media.write_image(workdir / "shades/dark/000.png", media.flat(77, side=8))
    assert len(extract().left) == 10 and levels() == {"dark/000.png": 77}
    computed.clear()
    for _ in range(2):
        (workdir / "shades").rename("second")
        shutil.copytree("first", "shades", copy_function=shutil.copyfile)
        assert extract().kept == 1 and levels() == shades
        shutil.rmtree("shades")
        (workdir / "second").rename("shades")
        assert extract().kept == 10
    assert computed == []


def test_pruning_deletes_what_left_before_and_what_leaves_now(shades, workdir, computed):
    (workdir / "shades/light").rename("light")
    extract()
    (workdir / "shades/dark/000.png").unlink()
    result = extract(prune=True)
    assert (result.kept, result.pruned, extract().kept) == (0, 6, 0)
    (workdir / "light").rename("shades/light")
    extract()
    assert sorted(computed) == LIGHT


def test_an_interrupted_run_keeps_the_vectors_of_files_that_then_left(shades, workdir, computed):
    media.write_image(workdir / "shades/new/a.png", media.flat(99))
    with patch.object(Update, "finish", return_value=None):
        extract()
    (workdir / "shades/new").rename("new")
    assert extract().kept == 1 and graphshot.status().unmerged_units == 0
    (workdir / "new").rename("shades/new")
    assert extract().items == 11 and computed == ["new/a.png"]


def test_training_sees_the_folder_as_it_is_now(shades, workdir, computed):
    (workdir / "shades/dark").rename("shades/black")
    shutil.rmtree("shades/light")
    media.write_image(workdir / "shades/a/new.png", media.flat(99))
    current = load_current()
    assert current.labels.tolist() == ["a"] + ["black"] * 5 and computed == ["a/new.png"]
    assert current.vectors[:, 0].tolist() == [99, 0, 1, 2, 3, 4]
    with patch.object(LocalFiles, "write", side_effect=PermissionError):
        assert len(load_current()) == 6


def test_training_without_the_media_uses_the_stored_rows(shades, workdir, caplog):
    shutil.rmtree("shades")
    for _ in ("absent", "an empty mount point"):
        caplog.clear()
        assert media.stored_levels(load_current()) == shades
        assert "its stored features are used" in caplog.text
        (workdir / "shades").mkdir(exist_ok=True)


def test_a_folder_keeps_its_backbones_and_its_set(workdir, computed):
    media.write_shades(workdir / "shades", 4)
    name = extract(backbone="brightness", clips=1, clip_frames=4).feature_set
    media.write_image(workdir / "shades/dark/new.png", media.flat(99))
    assert extract(backbone=None).feature_set == name
    (workdir / "shades").rename("moved")
    assert extract("moved", backbone=None).feature_set == name
    assert len(computed) == 5 and len(graphshot.status().feature_sets) == 1
    assert extract("moved", backbone=None, clips=2).feature_set == "moved-brightness"
    assert extract("moved", backbone=None, name="copy").feature_set == "copy"


def test_media_with_other_endings_are_read_or_named(shades, workdir):
    shutil.copy("shades/dark/001.png", "shades/dark/no-ending")
    (workdir / "shades/dark/photo.CR2").touch()
    (workdir / "shades/dark/notes.md").write_text("notes")
    (failure,) = extract().failed
    assert failure.path == "dark/photo.CR2" and "camera raw" in failure.reason
    assert levels() == shades | {"dark/no-ending": 1}


@pytest.mark.parametrize("links", [True, False])
def test_adding_a_file_leaves_the_other_chunks_alone(workdir, computed, monkeypatch, links):
    monkeypatch.setattr(writing, "CHUNK_BYTES", 3 * 192 * 4)
    expected = media.write_shades(workdir / "shades", 14)
    extract()
    media.write_image(workdir / "shades/dark/0.png", media.flat(99))
    if not links:
        monkeypatch.setattr("os.link", lambda *_: (_ for _ in ()).throw(PermissionError()))
    with (
        patch.object(LocalFiles, "put", autospec=True, side_effect=LocalFiles.put) as put,
        patch.object(LocalFiles, "read", autospec=True, side_effect=LocalFiles.read) as read,
    ):
        extract()
    for calls in (put, read):
        touched = {call.args[1].partition("/vectors/c/")[2] for call in calls.call_args_list}
        assert touched == {"", "4/0"}
    assert levels() == expected | {"dark/0.png": 99}
    group = zarr.open("features.zarr", mode="r")["sets/shades-pixels"]
    assert (group[group.attrs["table"]]["vectors"][:] == graphshot.load_features().vectors).all()
    assert load_current().paths.tolist() == sorted([*expected, "dark/0.png"])


def test_any_run_of_changes_gives_what_a_fresh_extraction_gives(workdir, computed, monkeypatch):
    monkeypatch.setattr(writing, "CHUNK_BYTES", 3 * 8 * 4)
    chance, root = np.random.default_rng(0), workdir / "v"
    videos = [media.write_counting(workdir / f"all/{n}.mp4", 2 + 3 * n) for n in range(9)]
    extract("all", backbone="brightness", store="fresh")
    fresh = graphshot.load_features(store="fresh", clips=True)
    root.mkdir()
    for _ in range(12):
        for name in chance.choice([*"abcdefghij"], 3):
            (root / f"{name}.mp4").unlink(missing_ok=True)
            if chance.random() < 0.75:
                shutil.copy(chance.choice(videos), root / f"{name}.mp4")
        extract("v", backbone="brightness")
        clips, files = load_current(clips=True), load_current()
        assert files.paths.tolist() == sorted(path.name for path in root.iterdir())
        np.testing.assert_allclose(clips.pooled().vectors, files.vectors)
        for path, digest in zip(files.paths, files.hashes, strict=True):
            ours, theirs = clips.select(clips.paths == path), fresh.select(fresh.hashes == digest)
            assert (ours.vectors == theirs.vectors).all() and (ours.spans == theirs.spans).all()


def test_reused_rows_can_be_read_after_their_table_is_replaced(shades, workdir):
    store = Store.open("features.zarr")
    (rows,) = reusable_rows(store, store.feature_sets(), store.choose().settings)
    (workdir / "shades/dark/001.png").unlink()
    extract()
    assert rows.read(np.array([7, 1])).pooled[:, 0].tolist() == [7, 1]
    extract(prune=True)
    with pytest.raises(GraphshotError, match="was pruned"):
        rows.read(np.array([1]))
