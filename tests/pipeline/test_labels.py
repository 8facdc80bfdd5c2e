import datetime
import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from graphshot.api.training.labels import gather_labels
from graphshot.errors import GraphshotError
from graphshot.kg.names import read_classes
from graphshot.pipeline.collection import Collection
from graphshot.pipeline.datasets.folder import label_folder
from graphshot.pipeline.datasets.walk import Listing
from graphshot.pipeline.items import Item
from graphshot.pipeline.labels import Journal, Label
from graphshot.pipeline.spreadsheet import to_csv
from graphshot.pipeline.store import Store
from tests.support import media

pytestmark = pytest.mark.usefixtures("workdir")


def files(*paths, hashes=None):
    items = label_folder(Listing(Path(), [Item(path, 0, path) for path in paths])).items
    hashes, labels = np.array(hashes or paths), np.array([item.label for item in items])
    columns = (np.array(paths), labels, hashes, np.array([item.split for item in items]), hashes)
    return Collection(
        "set", "folder", str(Path("in").absolute()), (), (1,), *columns, np.zeros((len(paths), 1))
    )


def folders(names, each=50):
    return files(*(f"{name}/{number}.jpg" for name in names.split() for number in range(each)))


def write(text, name="t.csv", encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
    return Path(name)


def names(collection, table=None, **options):
    table = write(table) if isinstance(table, str | bytes) else table
    return gather_labels(collection, table=table, **options).labels.names(collection).tolist()


def ranges(collection, table):
    found = gather_labels(collection, table=table).labels
    return sorted((one.path, one.name, round(one.start, 3), round(one.end, 3)) for one in found)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "path,label\n007.jpg,ÉÈÊ\n8.jpg,stop\n9.jpg,\n",
        "My labels\r\n\r\nFile Name;Class\r\n007.JPG;ÉÈÊ\r\n;\r\nC:\\in\\8.jpg; stop\r\n9.jpg;#N/A",
        ",image_id,target\n0,7,ÉÈÊ\n1,8.0,stop\n2,9,-1\n",
        "id\tfungus\n007\tÉÈÊ\n8\tstop\n9\tNaN\n",
        "filename, ÉÈÊ, stop, Unlabeled\n007.jpg, 1, 0, 0\n8.jpg, 0, 1, 0\n9.jpg, 0, 0, 1\n",
        "image,ÉÈÊ,stop\n007.jpg,x,\n8.jpg,,x\n9.jpg,,\n",
        "Specimen UID,Target\n007,ÉÈÊ\n8,stop\n",
        "007.jpg,ÉÈÊ\n8.jpg,stop\n",
    ],
)
def test_tables_as_tools_write_them(text, encoding):
    table = write(text, encoding=encoding)
    assert names(files("007.jpg", "8.jpg", "9.jpg"), table) == ["ÉÈÊ", "stop", ""]


def test_workbooks_and_json_lines():
    book = openpyxl.Workbook()
    for row in (["Survey"], ["ID", "Label"], [7, 1.0], [8, 2], [9, "#N/A"]):
        book.active.append(row)
    book.save("t.xlsx")
    lines = '{"file_name": "007.jpg", "label": 1}\n{"file_name": "8.jpg", "label": [2]}\n'
    for table in (Path("t.xlsx"), write(lines, "metadata.jsonl")):
        assert names(files("007.jpg", "8.jpg", "9.jpg"), table) == ["1", "2", ""]


def test_a_label_merged_down_its_rows():
    book = openpyxl.Workbook()
    for row in (["path", "label"], ["1.jpg", "cat"], ["2.jpg"], ["3.jpg"]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save("t.xlsx")
    assert names(files("1.jpg", "2.jpg", "3.jpg"), Path("t.xlsx")) == ["cat", "cat", ""]


def test_typed_labels_take_the_folders_spelling():
    collection = files("01/a.jpg", "BrushHair/b.jpg", "NA/c.jpg", "d.jpg", "e.jpg", "f.jpg")
    table = "path,label\nd.jpg,1.0\ne.jpg,brush\xa0hair\nf.jpg,NA\n"
    assert names(collection, table)[3:] == ["01", "BrushHair", "NA"]


@pytest.mark.parametrize("name", ["train.csv", "in/train_images/metadata.csv"])
def test_a_bare_id_means_the_file_that_goes_with_the_table(name):
    collection = files("test_images/1.jpg", "train_images/1.jpg")
    assert names(collection, write("id,label\n1,cat\n", name)) == ["", "cat"]


def test_groups_alone_change_no_label_and_unused_columns_are_named():
    collection = files("a/1.jpg", "a/2.jpg", "b/3.jpg", "b/4.jpg", hashes=[*"wxyy"])
    table = write("Path,Group ID,Weather\na/1.jpg,Day 1,rain\nb/3.jpg,day  1,sun\n")
    found = gather_labels(collection, table=table)
    assert found.labels.names(collection).tolist() == [*"aabb"]
    assert found.collection.has_given_group.tolist() == [True, False, True, True]
    assert len(set(found.collection.groups)) == 2 and "not used: Weather" in found.notes[1]


def test_a_row_leaves_the_copy_of_its_file_alone():
    collection = files("a/1.jpg", "a/2.jpg", "b/3.jpg", hashes=[*"xxy"])
    assert names(collection, "path,label\na/1.jpg,b\n") == [*"bab"]


def rows(folder, labels, count):
    labels = labels.split()
    return "".join(f"{folder}/{n}.jpg,{labels[n % len(labels)]}\n" for n in range(count))


@pytest.mark.parametrize(
    ("layout", "table", "classes"),
    [
        ("cat dog emu", rows("cat", "fox", 1) + rows("dog", "wolf", 1), "cat dog emu fox wolf"),
        ("cat dog", rows("cat", "fox", 5) + rows("dog", "wolf", 4), "cat dog fox wolf"),
        ("cat dog", rows("cat", "dog", 20) + rows("dog", "cat", 20), "cat dog"),
        ("cat dog", rows("cat", "cat cat fox", 30) + rows("dog", "dog", 30), "cat dog fox"),
        ("cat dog emu", rows("cat", "lion", 50), "dog emu lion"),
        ("cam1 cam2", rows("cam1", "fox", 1) + rows("cam2", "owl", 1), "fox owl"),
        ("cam1 cam2 fox", rows("cam1", "fox owl", 6) + rows("cam2", "fox owl", 6), "fox owl"),
        ("cam1 cam2", rows("cam1", "fox owl", 9) + rows("cam2", "cam1", 1), "cam1 fox owl"),
        ("cam1 cam2", rows("cam1", "cam1", 1) + rows("cam2", "fox owl", 4), "cam1 fox owl"),
        ("day1 day2", rows("day1", "day2 day2 dusk", 3), "day1 day2 dusk"),
        ("survey", rows("survey", "fox owl", 4), "fox owl"),
        ("up down fox", rows("up", "fox owl", 10) + rows("down", "fox owl", 10), "fox owl"),
        ("up down left", rows("up", "fox owl", 20) + rows("down", "fox owl", 20), "fox owl"),
        ("fox owl later", rows("later", "fox owl", 30), "fox owl"),
        ("up down", "up/,\ndown/,owl\nup/0.jpg,fox\n", "fox owl"),
    ],
)
def test_whether_folders_are_classes(layout, table, classes):
    assert sorted(set(names(folders(layout), f"path,label\n{table}")) - {""}) == classes.split()


def test_when_that_is_unclear_the_classes_file_answers():
    collection = folders("up down")
    table = "path,label\n" + rows("up", "fox owl", 3) + rows("down", "fox owl", 3)
    with pytest.raises(GraphshotError, match=r"unclear whether the folders \(down, up\)"):
        names(collection, table)
    assert set(names(collection, table, classes=write("fox\nowl", "c.txt"))) == {"", "fox", "owl"}
    assert "" not in names(collection, table, classes=write("Up\ndown\nfox\nowl", "c.txt"))


@pytest.mark.parametrize("are_classes", [True, False])
def test_the_page_can_answer_too(are_classes):
    journal = Journal.open(Store.create("store"), "set")
    journal.assign({f"{f}/{n}.jpg": ("fox", "owl")[n] for f in ("up", "down") for n in (0, 1)})
    for folder in ("up", "down"):
        journal.rename(folder, folder if are_classes else "")
    assert ("up" in names(folders("up down"), store="store")) == are_classes


def test_our_own_sheets_read_back():
    collection = files("a/1.jpg", "b/2.jpg", "=3.jpg", "4.jpg", "5.jpg")
    first = gather_labels(collection, table=write("path,label,group\n5.jpg,-x,g\n"))
    sheet = first.label_next({2: ("a", 0.5), 3: ("b", 0.4)})
    assert names(collection, sheet) == ["a", "b", "", "", "-x"]
    assert names(collection, sheet.replace(b'3.jpg",""', b'3.jpg","b"'))[2] == "b"
    checked = to_csv([("path", "label", "suggested", "score"), ("a/1.jpg", "b", "a", 0.9)])
    assert names(collection, checked) == ["b", "b", "", "", ""]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("path,label\n1.mp4,a", "could be a/1.mp4 or b/1.mp4"),
        ("path,label\nelsewhere/a/1.mp4,a", "No path in"),
        ("path,label\n,a", "without a path"),
        ("path,weather,wind\na/1.mp4,rain,calm", "Name the one with the classes"),
        ("path,label\na/1.mp4,x;y", r"several labels \(x, y\)"),
        ("path,label\na/1.mp4,x\na/1.mp4,y", "several labels"),
        ("path,start,end,label\na/1.mp4,1,2,x", "time ranges"),
        ("path,start,end,label\na/1.mp4,3,2,x", "line 2 ends at 2 s"),
        ("path,start,end,label\na/1.mp4,noon,2,x", "'noon' is not a time"),
        ("path,start,end,label\na/1.mp4,,2,x", "'' is not a time"),
        ("path,start,label\na/1.mp4,3,x", "no time range"),
        ("path,start_frame,end_frame,label\na/1.mp4,3,9,x", "no time range"),
        ("Media file path,Time,Behavior,Status\na/1.mp4,3.0,x,START", "aggregated events"),
        (b"\x89PNG\0\0\0\r", "not text"),
    ],
)
def test_what_cannot_be_read_as_one_label_a_file_is_refused(table, message):
    with pytest.raises(GraphshotError, match=message):
        names(files("a/1.mp4", "b/1.mp4"), table)


EAF = """<ANNOTATION_DOCUMENT><HEADER><MEDIA_DESCRIPTOR MEDIA_URL="file:///D:/my%20clip.mp4"/>
</HEADER><TIME_ORDER><TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="400"/>
<TIME_SLOT TIME_SLOT_ID="b" TIME_VALUE="1200"/></TIME_ORDER><TIER TIER_ID="pose"><ANNOTATION>
<ALIGNABLE_ANNOTATION TIME_SLOT_REF1="a" TIME_SLOT_REF2="b"><ANNOTATION_VALUE>sit</ANNOTATION_VALUE>
</ALIGNABLE_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>"""
REGION = {"ranges": [{"start": 11, "end": 30}], "timelinelabels": ["sit"]}
UPLOAD = {"video": "/data/upload/3/0a1b2c3d-my%20clip.mp4"}
EXPORTS = [
    ("t.csv", "path,start,end,label\nmy clip.mp4,0.4,1.2,sit"),
    ("t.csv", "Video;Start time;End time;Action\nmy clip;0,4;00:00:01,200;sit"),
    ("t.csv", "path,start_ms,duration_ms,label\nmy clip.mp4,400,800,sit"),
    (
        "t.csv",
        "Observation id,Media file name,Start time,Behavior,Start (s),Stop (s),Duration (s)\n"
        "1,T:/videos/my clip.mp4,2000-01-01T00:00:00,sit,0.400,1.200,0.800",
    ),
    ("my clip.txt", "pose\t\t00:00:00.400\t0.4\t00:00:01.200\t1.2\t00:00:00.800\t0.8\tsit\n"),
    ("my clip.txt", "sit\t400\t1200\t800\t\n"),
    ("all.txt", "pose\tAnn\t0.4\t1.2\t0.8\tsit\tmy clip.eaf\t/x/my clip.eaf\n"),
    ("t.txt", '"#file:///x/my clip.mp4 -- offset: 0"\n\npose\t\t0.4\t1.2\t0.8\tsit\n'),
    ("my clip.txt", "Begin Time - ss.msec\tEnd Time - ss.msec\tpose\tgaze\n0.4\t1.2\tsit\t\n"),
    ("t.eaf", EAF),
    ("t.json", json.dumps([{"data": UPLOAD, "annotations": [{"result": [{"value": REGION}]}]}])),
    ("t.json", json.dumps([{**UPLOAD, "annotator": 1, "videoLabels": [REGION]}])),
    (
        "t.json",
        '{"database": {"my clip": {"annotations": [{"segment": [0.4, 1.2], "label": "sit"}]}}}',
    ),
]


@pytest.mark.parametrize(("name", "text"), EXPORTS)
def test_time_ranges_from_each_tool(name, text):
    if "timelinelabels" in text:
        media.write_video(Path("in/day/my clip.mp4").absolute(), [media.flat(media.RED)] * 40)
    collection = files("day/my clip.mp4", "day/other.mp4", "night/third.mp4")
    found = ranges(collection, write(text, f"exports/{name}").parent)
    assert [one for one in found if "day" in one[0]] == [("day/my clip.mp4", "sit", 0.4, 1.2)]


def test_clock_times_in_a_workbook():
    book = openpyxl.Workbook()
    book.active.append(["path", "start", "end", "label"])
    book.active.append(["a.mp4", datetime.time(0, 1, 2), datetime.timedelta(seconds=3700), "sit"])
    book.save("t.xlsx")
    assert ranges(files("a.mp4"), Path("t.xlsx")) == [("a.mp4", "sit", 62, 3700)]


@pytest.mark.parametrize(
    "table",
    [
        "path,labels\n1.jpg,a;b\n2.jpg,a;b?\n3.jpg,!\n4.jpg,!a\n",
        "path,label\n1.jpg,a\n1.jpg,b\n2.jpg,a;?\n3.jpg,!a;!b\n4.jpg,!a;b?\n",
        "path,a,b\n1.jpg,1,1\n2.jpg,1,\n3.jpg,0,0\n4.jpg,0,-1\n",
    ],
)
def test_several_labels_with_no_and_unknown(table):
    collection = files(*(f"{n}.jpg" for n in range(1, 6)))
    labels = gather_labels(collection, table=write(table)).labels
    assert labels.has_several(collection) and not labels.has_ranges(collection)
    expected = [[1, 1], [1, -1], [0, 0], [0, -1], [-1, -1]]
    assert labels.matrix(collection, ["a", "b"]).tolist() == expected


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("", [[0, 0], [1, 0], [-1, 0], [0, 1], [0, 0]]),
        ("v.mp4,,,?\nv.mp4,8,10,!\n", [[-1, -1], [1, 0], [-1, -1], [0, 1], [0, 0]]),
        ("v.mp4,8,99,?\n", [[0, 0], [1, 0], [-1, 0], [0, 1], [-1, -1]]),
    ],
)
def test_ranges_on_clips(more, expected):
    clips = replace(files(*["v.mp4"] * 5), spans=np.array([[n, n + 2.0] for n in range(0, 10, 2)]))
    table = write(f"path,start,end,label\nv.mp4,2,4.5,a\nv.mp4,7,7,b\n{more}")
    labels = gather_labels(clips, table=table).labels
    assert labels.has_ranges(clips) and not labels.has_several(clips)
    assert labels.matrix(clips, ["a", "b"]).tolist() == expected


def test_the_page_lies_between_folders_and_table_and_follows_a_moved_file():
    journal = Journal.open(Store.create("store"), "set")
    journal.assign({"x": "b", "y": "b"})
    journal.rename("a", "apple")
    journal.describe("plum", "a purple fruit")
    moved = files("a/1.jpg", "a/moved.jpg", "a/3.jpg", "b/4.jpg", hashes=[*"wxyz"])
    assert names(moved, store="store") == ["apple", "b", "b", "b"]
    assert names(moved, "path,label\nmoved.jpg,\n3.jpg,a\n", store="store") == [
        "apple",
        "b",
        "apple",
        "b",
    ]
    assert gather_labels(moved, store="store").classes == {
        "apple": "",
        "b": "",
        "plum": "a purple fruit",
    }


def test_ranges_from_the_page_add_to_a_tables():
    Journal.open(Store.create("store"), "set").edit([Label("v.mp4", "a", start=5, end=math.inf)])
    table = write("path,start,end,label\nv.mp4,1,2,b\n")
    labels = gather_labels(files("v.mp4"), store="store", table=table).labels
    assert [label.name for label in labels.of("v.mp4", "v.mp4")] == ["a", "b"]


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("bus car train/steam train/diesel", "bus car train train"),
        ("bus train/steam train/diesel", "bus train train"),
        ("bus/day bus/night train/day train/night", "bus bus train train"),
        ("exam quiz test/maths train/steam", "exam quiz test train"),
        ("train/cat train/dog holdout/cat holdout/dog", "cat dog cat dog"),
    ],
)
def test_a_class_named_like_a_split(layout, expected):
    assert folders(layout, each=1).labels.tolist() == expected.split()


@pytest.mark.parametrize(
    "text", ["classes\ncat\nlabel\n", "ID,Class names\n0,cat\n1,label", "cat\nlabel"]
)
def test_a_header_is_no_class(text):
    assert list(read_classes(write(text, encoding="utf-16"))) == ["cat", "label"]
