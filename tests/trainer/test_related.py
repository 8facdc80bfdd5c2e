from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from graphshot.trainer.duplicates import find_duplicates
from graphshot.trainer.related import find_groups
from graphshot.trainer.sketch import Sketch
from tests.support.collections import WIDTH, collection_of, frames

FLAT = "{c}/{any}x.jpg"


def same_partition(one, other):
    return len(set(one)) == len(set(other)) == len(set(zip(one, other, strict=True)))


def groups_of(collection):
    return find_groups(Sketch(collection), collection.labels)


@pytest.mark.parametrize("name", ["{c}/v{v}/{f}.jpg", "{c}/clip{v}_{f}.jpg", FLAT])
@pytest.mark.parametrize("shape", [(4, 5, 6), (3, 2, 3), (2, 3, 40)])
def test_frames_are_grouped_by_video(name, shape):
    collection, videos = frames(name, shape, spreads=(1, 1, 0.25))
    assert same_partition(groups_of(collection), videos)


def test_a_large_collection_is_grouped_from_its_sketch(monkeypatch):
    monkeypatch.setattr("graphshot.trainer.sketch.MOST_EXACT", 50)
    monkeypatch.setattr("graphshot.trainer.sketch.SKETCH_WIDTH", 48)
    collection, videos = frames(FLAT)
    assert same_partition(groups_of(collection), videos)


@pytest.mark.parametrize("name", ["{c}/v{v}/{f}.jpg", "{c}/clip{v}_{f}.jpg"])
def test_the_layout_holds_a_video_with_a_cut_together(name):
    collection, videos = frames(name)
    collection.vectors[3:6] += 2 * np.random.default_rng(1).normal(size=WIDTH)
    assert same_partition(groups_of(collection), videos)


def test_a_moving_camera_is_followed():
    collection, videos = frames(FLAT, (2, 3, 40), spreads=(1, 1, 0))
    steps = 0.2 * np.random.default_rng(1).normal(size=(6, 40, WIDTH))
    collection.vectors[:] += steps.cumsum(axis=1).reshape(-1, WIDTH)
    assert same_partition(groups_of(collection), videos)


def test_a_class_of_one_video_among_classes_of_several_is_one_group():
    collection, videos = frames(FLAT)
    kept = (videos == 0) | (collection.labels != "0")
    assert same_partition(groups_of(collection.select(kept)), videos[kept])


@pytest.mark.parametrize("spread", [1, 0.1, 0.01])
def test_unrelated_files_of_a_tight_class_stay_apart(spread):
    collection, _ = frames("{c}/{f}.jpg", (3, 1, 50), spreads=(1, 0, spread))
    assert len(set(groups_of(collection))) == 150


@pytest.mark.parametrize("name", ["{c}/breed{v}/{f}.jpg", FLAT])
def test_real_kinds_within_a_class_are_no_sources(sample_data, name):
    with np.load(sample_data / "reference/mini-imagenet-dinov2.npz") as file:
        rows = np.argsort(file["labels"], kind="stable")[:720]
        vectors = file["features"][rows]
    paths = frames(name, (3, 4, 60))[0].paths
    assert len(set(groups_of(collection_of(paths, vectors)))) > 700


def test_given_groups_win_and_draw_their_relatives_in():
    collection, videos = frames(FLAT)
    groups = collection.groups.copy()
    groups[:6], groups[6] = list("aaabbb"), "c"
    found = groups_of(replace(collection, groups=groups))
    assert "".join(found[:12]) == "aaabbbcccccc" and same_partition(found[12:], videos[12:])


def test_an_unlabelled_frame_joins_its_video():
    collection, videos = frames(FLAT)
    labels = np.where((np.arange(120) % 6 < 4) & (videos > 0), collection.labels, "")
    found = find_groups(Sketch(collection), labels)
    assert same_partition(found[6:], videos[6:]) and not np.isin(found[:6], found[6:]).any()


def test_resized_and_recompressed_copies_are_found_where_features_cannot_tell(
    sample_data, tmp_path
):
    originals = sorted((sample_data / "suite/hand-digits").glob("*/*"))[:30]
    (tmp_path / "a").mkdir()
    for number, path in enumerate(originals):
        picture = Image.open(path)
        picture.save(tmp_path / f"a/{number}.png")
        if number < 10:
            small = picture.resize((picture.width * 2 // 3, picture.height * 2 // 3))
            small.save(tmp_path / f"a/{30 + number}.png", "jpeg", quality=50)
    vectors = np.random.default_rng(0).normal(size=(40, WIDTH))
    collection = collection_of([f"a/{number}.png" for number in range(40)], vectors, tmp_path)
    copies = find_duplicates(Sketch(collection), collection.labels)
    assert same_partition(copies, np.arange(40) % 30)
    assert same_partition(find_groups(Sketch(collection), collection.labels, copies), copies)


def test_copies_are_found_among_imported_vectors():
    collection, _ = frames(FLAT, (3, 1, 5), spreads=(1, 0, 0.1))
    collection.vectors[7] = collection.vectors[0] + 0.01
    collection.hashes[14] = collection.hashes[1]
    expected = [*range(7), 0, *range(8, 14), 1]
    assert same_partition(find_duplicates(Sketch(collection), collection.labels), expected)
