import os
import unicodedata
import zipfile
from collections import Counter

import pytest

from graphshot.errors import GraphshotError
from graphshot.pipeline.datasets import scan
from graphshot.pipeline.groups import merge_groups
from graphshot.pipeline.lists import read_table


def touch(root, *paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(b"x")
    return root


def placings(root, dataset="folder"):
    return {item.path: (item.label, item.split) for item in scan(dataset, root).items}


@pytest.mark.parametrize(
    "expected",
    [
        {"cat/a.jpg": ("cat", ""), "dog/a.jpg": ("dog", "")},
        {"a.mp4": ("", ""), "b.MP4": ("", "")},
        {"cat/2020/a.jpg": ("cat", ""), "dog/b.jpg": ("dog", ""), "c.jpg": ("", "")},
        {"pets/cat/a.jpg": ("cat", ""), "pets/dog/a.jpg": ("dog", "")},
        {
            "train/cat/a.jpg": ("cat", "train"),
            "Val/dog/a.jpg": ("dog", "val"),
            "test/a.jpg": ("", "test"),
        },
        {"x/train/cat/a.jpg": ("cat", "train"), "x/train/dog/a.jpg": ("dog", "train")},
        {"train/cat/day/a.jpg": ("cat", "train"), "test/cat/day/a.jpg": ("cat", "test")},
        {"cat/train/a.jpg": ("cat", "train"), "dog/test/a.jpg": ("dog", "test")},
        {"train/a.jpg": ("train", ""), "bus/a.jpg": ("bus", "")},
        {"train/train/a.jpg": ("train", "train"), "train/bus/a.jpg": ("bus", "train")},
        {
            "train/cat/a.jpg": ("cat", "train"),
            "train/dog/a.jpg": ("dog", "train"),
            "extra/a.jpg": ("", ""),
        },
        {"cat/a.jpg": ("cat", ""), "dog/a.jpg": ("dog", ""), "unlabeled/x/a.jpg": ("", "")},
        {"a (1) [x] #&;!+:/-b c.Mp4": ("a (1) [x] #&;!+:", ""), "=1+1/<script>.png": ("=1+1", "")},
    ],
)
def test_folder_layouts(tmp_path, expected):
    assert placings(touch(tmp_path, *expected)) == expected


def test_clutter_is_ignored(tmp_path):
    clutter = ["__MACOSX/cat/a.jpg", "cat/._a.jpg", ".DS_Store", "cat/Thumbs.db", "notes/a.txt"]
    touch(tmp_path, "cat/a.jpg", "dog/a.jpg", ".ipynb_checkpoints/a.jpg", *clutter)
    assert placings(tmp_path) == {"cat/a.jpg": ("cat", ""), "dog/a.jpg": ("dog", "")}


def test_both_spellings_of_an_accent_are_one_class(tmp_path):
    touch(tmp_path, "train/café/a.jpg", unicodedata.normalize("NFD", "test/café/a.jpg"))
    assert {item.label for item in scan("folder", tmp_path).items} == {"café"}


def test_links_are_followed_but_not_in_circles(tmp_path):
    root = touch(tmp_path, "root/cat/a.jpg", "elsewhere/b.jpg") / "root"
    (root / "dog").symlink_to(tmp_path / "elsewhere")
    (root / "cat/loop").symlink_to(root)
    (root / "cat/gone.jpg").symlink_to("nowhere")
    os.mkfifo(root / "cat/pipe.mp4")
    touch(root, os.fsdecode(b"cat/\xff.jpg"))
    listing = scan("folder", root)
    assert [item.path for item in listing.items] == ["cat/a.jpg", "dog/b.jpg"]
    assert {f.path for f in listing.unreadable} == {
        "cat/gone.jpg",
        "cat/pipe.mp4",
        "cat/\ufffd.jpg",
    }


@pytest.mark.parametrize("inside, missing", [("", 13_020), ("UCF-101", 0)])
def test_ucf101(sample_data, inside, missing):
    listing = scan("ucf101", sample_data / "ucf101" / inside)
    assert listing.root == sample_data / "ucf101/UCF-101" and listing.missing == missing
    assert len({item.group for item in listing.items}) == 300
    for item in listing.items:
        assert item.label == item.path.split("/")[0]
        assert item.split == ("test" if int(item.group[-2:]) <= 7 else "train")


def test_flat_ucf101(tmp_path):
    touch(tmp_path, "v_HandStandPushups_g01_c01.avi", "v_HandStandPushups_g01_c02.avi")
    items = scan("ucf101", tmp_path).items
    assert {(i.label, i.group) for i in items} == {("HandstandPushups", "HandstandPushups_g01")}


def test_hmdb51(sample_data):
    listing = scan("hmdb51", sample_data / "hmdb51")
    by_label = {item.label: item for item in listing.items}
    assert len(by_label) == 7 and listing.missing == 6766 - 7
    assert (by_label["brush_hair"].group, by_label["brush_hair"].split) == ("April_09", "train")


def test_kinetics_tells_missing_from_replaced(tmp_path):
    (touch(tmp_path, "annotations/val.csv") / "annotations/val.csv").write_text(
        "label,youtube_id,time_start,time_end\nyoga,-a_b-c_d-e_,3,13\nzumba,bbbbbbbbbbb,0,10\nx,ccccccccccc,0,9"
    )
    first, second = "-a_b-c_d-e__000003_000013.mp4", "bbbbbbbbbbb_000000_000010.mp4"
    touch(tmp_path, f"val/{first}", f"val/{second}", f"replacement/k400/{second}")
    expected = {f"val/{first}": ("yoga", "val"), f"replacement/k400/{second}": ("zumba", "val")}
    assert placings(tmp_path, "kinetics400") == expected
    assert scan("kinetics400", tmp_path).missing == 1


def test_kinetics_in_class_folders(tmp_path):
    expected = {
        "train/air drumming/a.mp4": ("air drumming", "train"),
        "val/yoga/b.mp4": ("yoga", "val"),
    }
    assert placings(touch(tmp_path, *expected), "kinetics400") == expected


def test_mini_imagenet_with_and_without_its_lists(sample_data, tmp_path):
    with zipfile.ZipFile(sample_data / "mini-imagenet/mini-imagenet-60.zip") as archive:
        archive.extractall(tmp_path)
    listed = placings(tmp_path, "mini-imagenet")
    assert Counter(split for _, split in set(listed.values())) == {
        "train": 64,
        "val": 16,
        "test": 20,
    }
    for path in tmp_path.glob("*.csv"):
        path.unlink()
    assert placings(tmp_path, "mini-imagenet") == listed


def test_mini_imagenet_in_split_folders(tmp_path):
    expected = {
        "train/n01532829/a.jpg": ("n01532829", "train"),
        "test/n01930112/b.jpg": ("n01930112", "test"),
    }
    assert placings(touch(tmp_path, *expected), "mini-imagenet") == expected


@pytest.mark.parametrize(
    "dataset, message",
    [("ucf101", r"crcv\.ucf\.edu.*UCF-101/<Class>"), ("ucf", "Unknown dataset 'ucf'. Choose from")],
)
def test_a_missing_root_says_where_the_data_comes_from(tmp_path, dataset, message):
    with pytest.raises(GraphshotError, match=message):
        scan(dataset, tmp_path / "absent")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffpath,label\r\na.mp4,cat\r\n",
        "My labels\n\nPath;LABEL \n\n;\na.mp4; cat\n",
        'path\tlabel\n"a.mp4"\tcat',
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "t.csv").write_text(text, newline="")
    assert read_table(tmp_path / "t.csv", ["path", "label"]) == [{"path": "a.mp4", "label": "cat"}]


def test_copies_join_their_groups():
    assert merge_groups(["a", "b", "b", "c", "", ""], ["1", "1", "2", "2", "3", "3"]) == [*"aaaa33"]


def test_an_unclosed_quote_swallows_no_rows_silently(tmp_path):
    (tmp_path / "t.csv").write_text('path,label\na.mp4,"cat\nb.mp4,dog\n')
    with pytest.raises(GraphshotError, match="Check the quotes"):
        read_table(tmp_path / "t.csv", ["path", "label"])
