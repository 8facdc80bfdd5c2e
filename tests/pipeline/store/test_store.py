import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow.parquet
import pytest
import zarr
from hypothesis import given
from hypothesis import strategies as st

import graphshot
from graphshot.commands import exchange
from graphshot.commands import extract as extract_command
from graphshot.errors import GraphshotError
from graphshot.pipeline.store import Store, writing
from graphshot.pipeline.store.rows import Rows, Vectors, gather
from tests.support import media
from tests.support.stores import extract, levels

pytestmark = pytest.mark.usefixtures("computed")


def test_a_rerun_recomputes_only_what_changed(shades, workdir):
    before = Store.open("features.zarr").choose()
    assert (extract().extracted, extract().reused) == (0, 10)
    assert Store.open("features.zarr").choose() == before
    media.write_image(workdir / "shades/dark/000.png", media.flat(200))
    media.write_image(workdir / "shades/dark/new.png", media.flat(99))
    (workdir / "shades/light/009.png").unlink()
    result = extract()
    assert (result.items, result.extracted, result.clips) == (10, 2, 2)
    del shades["light/009.png"]
    assert levels() == shades | {"dark/000.png": 200, "dark/new.png": 99}
    assert len([*workdir.glob("features.zarr/sets/*/*-*/")]) == 1
    assert graphshot.status().unmerged_units == 0


def test_correcting_a_label_recomputes_nothing(shades, workdir):
    (workdir / "shades/dark/001.png").rename(workdir / "shades/light/001.png")
    assert extract().clips == 0
    features = graphshot.load_features()
    assert features.labels[features.vectors[:, 0] == 1].tolist() == ["light"]


def test_a_second_folder_with_the_same_name_leaves_the_first(shades, workdir):
    media.write_image(workdir / "other/shades/dark/000.png", media.flat(77, side=8))
    assert extract("other/shades").feature_set == "shades-pixels-2"
    assert levels("shades-pixels") == shades and levels("shades-pixels-2") == {"dark/000.png": 77}
    with pytest.raises(GraphshotError, match=r"--features: shades-pixels .* shades-pixels-2"):
        graphshot.load_features()
    with pytest.raises(GraphshotError, match="Pass another --name"):
        extract("other/shades", name="shades-pixels")


def test_a_moved_folder_keeps_its_set(shades, workdir):
    shutil.copytree("shades", "moved", copy_function=shutil.copyfile)
    shutil.rmtree("shades")
    result = extract("moved")
    assert (result.feature_set, result.clips) == ("shades-pixels", 0)
    assert graphshot.load_features().root == str(workdir / "moved") and levels() == shades


def test_an_empty_or_missing_root_removes_nothing(shades):
    shutil.rmtree("shades")
    for _ in range(2):
        with pytest.raises(GraphshotError, match=r"no folder|no videos"):
            extract()
        os.makedirs("shades", exist_ok=True)  # noqa: PTH103
    assert levels() == shades


def test_settings_never_mix_but_columns_are_reused(shades):
    assert extract(clips=1).extracted == 10
    both = extract(backbone="pixels+brightness", clip_frames=4)
    assert graphshot.load_features(both.feature_set).widths == (192, 4)
    alone = extract(backbone="brightness", clip_frames=4)
    assert alone.clips == 0 and levels(alone.feature_set) == shades


def test_copies_share_a_group(shades):
    shutil.copy("shades/dark/001.png", "shades/light/copy.png")
    extract()
    features = graphshot.load_features()
    assert len(set(features.groups)) == 10
    assert len(set(features.groups[features.vectors[:, 0] == 1])) == 1


def test_a_failure_is_remembered_until_the_file_changes(shades, workdir):
    (workdir / "shades/dark/bad.mp4").write_text("<html>")
    for retry in (False, False, True):
        (failure,) = extract(retry_failed=retry).failed
        assert failure.path == "dark/bad.mp4" and "not a readable video" in failure.reason
    media.write_video(workdir / "shades/dark/bad.mp4", [media.flat(50)])
    assert extract().failed == [] and len(levels()) == 11


def test_a_folder_of_only_bad_files_leaves_nothing_behind(workdir):
    (workdir / "bad.mp4").touch()
    result, status = extract("."), graphshot.status()
    assert (result.feature_set, len(result.failed)) == (None, 1)
    assert (status.feature_sets, status.unmerged_units) == ([], 0)


def test_plain_zarr_reads_it(workdir):
    media.write_counting(workdir / "v/a.mp4", 20)
    extract("v", backbone="brightness")
    feature_set = zarr.open("features.zarr", mode="r")["sets/v-brightness"]
    rows = feature_set[feature_set.attrs["table"]]
    assert rows["path"][:].tolist() == ["a.mp4"] and rows["clip_count"][:].tolist() == [3]
    assert media.frame_numbers(rows["clip_vectors"][:, 0]) == [0, 8, 12]
    np.testing.assert_allclose(rows["vectors"][0], rows["clip_vectors"][:].mean(axis=0))


def test_a_reader_overtaken_by_a_writer_gets_the_new_table(shades, workdir):
    store, attempts = Store.open("features.zarr"), []

    def overtaken(opened):
        if not attempts:
            attempts.append(media.write_image(workdir / "shades/dark/new.png", media.flat(99)))
            extract()
        return opened.features()

    assert media.stored_levels(store.read(store.choose(), overtaken)) == shades | {
        "dark/new.png": 99
    }


def test_a_missing_chunk_is_an_error_not_zeros(shades, workdir):
    next(workdir.glob("features.zarr/sets/*/*/vectors/c/0/0")).unlink()
    with pytest.raises(GraphshotError, match="vectors is damaged or missing"):
        levels()


def test_tables_of_many_chunks_and_blocks(workdir, monkeypatch):
    monkeypatch.setattr(writing, "CHUNK_BYTES", 3 * 192 * 4)
    monkeypatch.setattr(
        writing, "blocks_of", lambda counts, _: [slice(0, 4), slice(4, 5), slice(5, 11)]
    )
    expected = media.write_shades(workdir / "shades", 11)
    extract()
    assert levels() == expected


def test_a_newer_format_and_a_foreign_folder_are_refused(shades, workdir):
    with pytest.raises(GraphshotError, match="holds other files"):
        extract(store="shades")
    metadata = json.loads((workdir / "features.zarr/zarr.json").read_text())
    metadata["attributes"] = {"graphshot_format": 3, "id": "later"}
    (workdir / "features.zarr/zarr.json").write_text(json.dumps(metadata))
    with pytest.raises(GraphshotError, match="Upgrade graphshot"):
        levels()


def test_racing_writers_of_one_graph_leave_one(workdir):
    store = Store.create("s")
    with ThreadPoolExecutor(4) as pool:
        [*pool.map(lambda n: store.save_graph("g", {"a": np.full(3, n)}, {"n": n}), range(4))]
    arrays, attributes = store.load_graph("g")
    assert (
        arrays["a"].tolist() == [attributes["n"]] * 3 and len([*workdir.glob("s/graphs/g/*/")]) == 1
    )


@pytest.mark.parametrize("out", ["out.npz", "out"])
def test_export_and_import_round_trip(workdir, out):
    for name, frames in [("a/x.mp4", 20), ("a/x.mkv", 8), ("b/y.mp4", 9)]:
        media.write_counting(workdir / "v" / name, frames)
    extract("v", backbone="brightness")
    graphshot.export_features(out)
    assert graphshot.import_features(out, store="copy") == graphshot.import_features(
        out, store="copy"
    )
    original, copy = graphshot.load_features(), graphshot.load_features(store="copy")
    assert copy.settings == original.settings
    for column in ("paths", "labels", "groups", "vectors"):
        np.testing.assert_array_equal(getattr(copy, column), getattr(original, column))


def test_dense_export_has_a_row_and_a_time_for_each_frame(workdir):
    media.write_counting(workdir / "v/a/x.mp4", 12)
    extract("v", backbone="brightness", clip_frames=3, stride=1)
    graphshot.export_features("out")
    assert media.frame_numbers(np.load("out/a/x.npy")[:, 1]) == [*range(12)]
    times = np.loadtxt("out/a/x.times.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(times[[0, 5, 11]], [[0, 0.08], [0.16, 0.28], [0.4, 0.48]])


def test_parquet(shades):
    graphshot.export_features("out.parquet")
    rows = pyarrow.parquet.read_table("out.parquet").to_pylist()
    assert {row["path"]: row["features"][0] for row in rows} == shades


def test_import_fills_in_groups_and_official_splits(sample_data, workdir):
    graphshot.import_features(
        sample_data / "reference/ucf101-i3d.npz", dataset="ucf101", backbone="i3d"
    )
    features = graphshot.load_features()
    assert (features.labels[0], features.groups[0]) == ("Archery", "Archery_g01")


@pytest.mark.parametrize(
    "change, backbone, message",
    [
        ({"features": [[1.0], [np.nan]]}, None, "features of b are not finite"),
        ({"paths": ["a", "a"]}, None, "appears twice"),
        ({"labels": ["x"]}, None, "differ in length"),
        ({"labels": np.array(["x", None])}, None, "without pickle"),
        ({}, "i3d", "i3d gives 1024 numbers"),
    ],
)
def test_bad_imports(workdir, change, backbone, message):
    np.savez(
        "f.npz", **{"paths": ["a", "b"], "labels": ["x", "y"], "features": [[1.0], [2.0]]} | change
    )
    with pytest.raises(GraphshotError, match=message):
        graphshot.import_features("f.npz", backbone=backbone)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3)), min_size=1, max_size=12))
def test_gather_keeps_each_items_clips_together(picks):
    def clips(source, row):
        return np.full((row + 1, 2), 10 * source + row)

    def rows(source):
        items = [clips(source, row) for row in range(4)]
        return Rows([], [], [], [], (2,), {}, Vectors.pool(items, items).take)

    sources = [rows(source) for source in range(3)]
    gathered = gather([(sources[source], row) for source, row in picks])
    assert [c.tolist() for c, _ in gathered.by_item()] == [clips(*pick).tolist() for pick in picks]


def test_a_row_for_each_clip_pools_to_a_row_for_each_file(workdir):
    media.write_counting(workdir / "v/a/x.mp4", 16)
    media.write_image(workdir / "v/b/y.png", media.flat(9))
    extract("v", backbone="brightness")
    files, clips = graphshot.load_features(), graphshot.load_features(clips=True)
    assert clips.paths.tolist() == ["a/x.mp4", "a/x.mp4", "b/y.png"]
    np.testing.assert_allclose(clips.spans, [[0, 0.32], [0.32, 0.64], [0, np.inf]])
    np.testing.assert_allclose(clips.pooled().vectors, files.vectors)
    assert clips.pooled().spans.tolist() == files.spans.tolist() == [[0, np.inf]] * 2


def test_given_groups_are_told_from_default_ones(workdir):
    columns = {"paths": [*"abcd"], "groups": ["zoo", "", "", "nan"], "hashes": [*"1123"]}
    np.savez("f.npz", features=np.eye(4), **columns)
    graphshot.import_features("f.npz")
    features = graphshot.load_features()
    assert features.groups.tolist() == ["zoo", "zoo", "2", "3"]
    assert features.has_given_group.tolist() == [True, True, False, False]


@pytest.mark.parametrize("labels", [[3, -1], [3, np.nan], [3.0, -1.0], ["a", "#N/A"], ["a", ""]])
def test_an_imported_mark_for_no_label_is_no_class(workdir, labels):
    np.savez("f.npz", paths=["cam1/a.jpg", "cam2/b.jpg"], labels=labels, features=np.eye(2))
    assert graphshot.import_features("f.npz").classes == 1
    assert graphshot.load_features().labels[1] == ""


@pytest.mark.parametrize(
    "out, mine",
    [
        ("f.npz", "f.npz"),
        ("f.parquet", "f.parquet"),
        ("site", "site/index.json"),
        ("site", "site/light/009.npy"),
        ("site", "site/dark/000.times.csv"),
    ],
)
def test_export_replaces_its_own_files_and_no_others(shades, workdir, out, mine):
    (workdir / mine).parent.mkdir(parents=True, exist_ok=True)
    (workdir / mine).write_text('{"files": ["mine"]}')
    before = sorted(workdir.rglob("*"))
    with pytest.raises(GraphshotError, match=f"{mine} exists, and graphshot did not write it"):
        graphshot.export_features(out)
    assert (workdir / mine).read_text() == '{"files": ["mine"]}'
    assert sorted(workdir.rglob("*")) == before
    (workdir / mine).unlink()
    assert graphshot.export_features(out) == graphshot.export_features(out)
    (workdir / mine).write_text("mine again")
    with pytest.raises(GraphshotError, match="did not write it"):
        graphshot.export_features(out)


@pytest.mark.parametrize(
    "command, message",
    [
        ("export --out m.onnx", "pass --model DIR"),
        ("export --out f.xlsx", "Cannot export features to .xlsx"),
        ("export --out f.npz --model m", "Pass --out FILE.onnx"),
        ("export --out m.onnx --model m --features f", "--features does not apply"),
        ("export --out m.onnx --model m --store s", "--store does not apply"),
        ("extract --root shades --device cpu --broker redis://127.0.0.1:1", "--device does not"),
        ("extract --root shades --precision int8 --device cuda", "Leave out --device cuda"),
    ],
)
def test_flags_that_do_not_apply_are_refused(shades, command, message):
    name, *arguments = command.split()
    program = {"export": exchange.export, "extract": extract_command.extract}[name]
    with pytest.raises(GraphshotError, match=message):
        program.main(arguments, standalone_mode=False)
