"""The benchmarks' downloads, from a local server, and their official splits."""

import hashlib
import io
import pickle
import struct
import tarfile
import threading
import zipfile
import zlib
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from graphshot.commands.main import main
from graphshot.errors import GraphshotError
from graphshot.pipeline.cache import fetch
from graphshot.pipeline.datasets import official_split, scan
from graphshot.pipeline.datasets.archives import unpack
from graphshot.pipeline.datasets.downloads import DOWNLOADS, download_dataset


class Handler(BaseHTTPRequestHandler):
    """Serves ``files`` by name, with ranges. A name in ``cut`` breaks off once."""

    def do_GET(self):
        name = self.path.rpartition("/")[2]
        body = self.server.files[name]
        tag = f'"{zlib.crc32(body)}"'
        start = int(self.headers["Range"][6:-1]) if self.headers["If-Range"] == tag else 0
        self.server.requests.append((name, start))
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(body) - start)
        self.send_header("ETag", tag)
        self.end_headers()
        self.wfile.write(body[start : self.server.cut.pop(name, None)])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Stands in for every host, so that no test can reach a real one."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.cut, server.requests = {}, {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name, download in DOWNLOADS.items():
            files = [
                replace(one, url=server.url + urlsplit(one.url).path, checksum=None)
                for one in download.files
            ]
            monkeypatch.setitem(DOWNLOADS, name, replace(download, gigabytes=0.01, files=files))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files):
    """Text in place of bytes makes a link."""
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def rarred(files):
    """RAR 4, without compression."""

    def block(kind, flags, fields):
        header = struct.pack("<BHH", kind, flags, 7 + len(fields)) + fields
        return struct.pack("<H", zlib.crc32(header) & 0xFFFF) + header

    archive = b"Rar!\x1a\x07\x00" + block(0x73, 0, bytes(6))
    for name, data in files.items():
        fields = len(data), len(data), 3, zlib.crc32(data), 0, 20, 0x30, len(name), 0o100644
        archive += block(0x74, 0x8000, struct.pack("<IIBIIBBHI", *fields) + name.encode()) + data
    return archive + block(0x7B, 0, b"")


def downloaded(name, root):
    download_dataset(name, root)
    return sorted((item.label, item.split) for item in scan(name, root).items)


def test_ucf101_resumes_and_is_fetched_once(server, tmp_path, caplog):
    lists = "UCF101TrainTestSplits-RecognitionTask.zip"
    clips = {f"UCF101/v_YoYo_g{group}_c01.avi": bytes(500) for group in ("01", "09")}
    server.files = {lists: zipped({"lists/a.txt": b"a"}), "UCF101_videos.zip": zipped(clips)}
    server.cut["UCF101_videos.zip"] = 700
    with pytest.raises(GraphshotError, match=r"cut off.*a rerun resumes"):
        download_dataset("ucf101", tmp_path)
    assert "0.01 GB" in caplog.text and "no licence" in caplog.text
    for _ in range(2):
        assert downloaded("ucf101", tmp_path) == [("YoYo", "test"), ("YoYo", "train")]
    assert server.requests == [(lists, 0), ("UCF101_videos.zip", 0), ("UCF101_videos.zip", 699)]
    assert not list(tmp_path.rglob("*.zip"))


def test_one_command_downloads_and_extracts(server, workdir):
    Image.new("RGB", (32, 32)).save(frame := io.BytesIO(), "PNG")
    server.files = {
        "UCF101TrainTestSplits-RecognitionTask.zip": zipped({}),
        "UCF101_videos.zip": zipped({"UCF101/v_YoYo_g01_c01.png": frame.getvalue()}),
    }
    command = "extract --dataset ucf101 --download --backbone pixels --json"
    assert '"items": 1' in CliRunner().invoke(main, command.split()).stdout
    assert (workdir / "data/ucf101/UCF101/v_YoYo_g01_c01.png").exists()


def test_a_file_that_changed_meanwhile_is_fetched_whole_and_checked(server, tmp_path):
    server.files, server.cut = {"a": b"old content"}, {"a": 5}
    with pytest.raises(GraphshotError, match="cut off"):
        fetch(f"{server.url}/a", tmp_path / "a")
    server.files["a"] = b"the new content"
    checksum = f"md5:{hashlib.md5(b'the new content').hexdigest()}"
    assert fetch(f"{server.url}/a", tmp_path / "a", checksum).read_bytes() == b"the new content"
    with pytest.raises(GraphshotError, match="expected hash"):
        fetch(f"{server.url}/a", tmp_path / "b", "md5:00")
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_hmdb51_comes_in_nested_archives(server, tmp_path):
    lists = {f"splits/sit_test_split{n}.txt": b"a.avi %d \n" % (n % 3) for n in (1, 2, 3)}
    server.files = {
        "test_train_splits.rar": rarred(lists),
        "hmdb51_org.rar": rarred({"sit.rar": rarred({"sit/a.avi": b"clip"})}),
    }
    assert downloaded("hmdb51", tmp_path) == [("sit", "train")]
    root = scan("hmdb51", tmp_path).root
    assert (root / "sit/a.avi").read_bytes() == b"clip"
    roles = [official_split("hmdb51", ["sit/a.avi"], root, n)[0] for n in (1, 2, 3)]
    assert roles == ["train", "test", ""]


def test_kinetics_comes_in_parts_and_counts_once_when_arranged_by_class(server, tmp_path):
    clips = {s: f"{s:_<11}_000000_000010.mp4" for s in ("train", "val", "test")}
    for split, clip in clips.items():
        server.files |= {
            f"{split}.csv": f"label,youtube_id\nyoga,{clip[:11]}\n".encode(),
            f"k400_{split}_path.txt": f"{server.url}/{split}/part_{split}.tar.gz\n".encode(),
            f"part_{split}.tar.gz": tarred({f"./{clip}": b"clip"}),
        }
    server.files["replacement_for_corrupted_k400.tgz"] = tarred({f"k/{clips['val']}": b"sound"})
    assert downloaded("kinetics400", tmp_path) == [("yoga", split) for split in sorted(clips)]
    before = scan("kinetics400", tmp_path).items
    for item in before:
        link = tmp_path / "videos" / item.split / item.label / clips[item.split]
        link.parent.mkdir(parents=True)
        link.symlink_to(tmp_path / item.path)
    assert scan("kinetics400", tmp_path).items == before


def test_mini_imagenet_becomes_pictures_and_runs_no_code(server, tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(2, 84, 84, 3), dtype=np.uint8)
    classes = {"train": "n01532829", "validation": "n01855672", "test": "n01930112"}
    for split, wnid in classes.items():
        content = {"image_data": pixels, "class_dict": {wnid: [1]}}
        server.files[f"mini-imagenet-cache-{split}.pkl"] = pickle.dumps(content, protocol=2)
    root = tmp_path / "data"
    roles = zip(classes.values(), ("train", "val", "test"), strict=True)
    assert downloaded("mini-imagenet", root) == [*roles]
    with Image.open(next(root.rglob("*.png"))) as picture:
        np.testing.assert_array_equal(picture, pixels[1])
    server.files["mini-imagenet-cache-train.pkl"] = pickle.dumps(print)
    with pytest.raises(GraphshotError, match="not plain data"):
        download_dataset("mini-imagenet", tmp_path / "other")


@pytest.mark.parametrize(("suffix", "pack"), [("zip", zipped), ("tgz", tarred), ("rar", rarred)])
def test_nothing_is_unpacked_outside_the_folder(tmp_path, suffix, pack):
    archive = tmp_path / f"a.{suffix}"
    for name in ("../escaped", str(tmp_path / "escaped")):
        archive.write_bytes(pack({name: b"x"}))
        with pytest.raises(GraphshotError, match="outside"):
            unpack(archive, tmp_path / "data")
    archive.write_bytes(b"<html>")
    with pytest.raises(GraphshotError, match="Delete it"):
        unpack(archive, tmp_path / "data")
    assert list(tmp_path.iterdir()) == [archive]


def test_a_link_in_an_archive_is_not_made(tmp_path):
    (tmp_path / "a.tgz").write_bytes(tarred({"up": "..", "up/file": b"x"}))
    unpack(tmp_path / "a.tgz", tmp_path / "data")
    assert (tmp_path / "data/up/file").exists() and not (tmp_path / "file").exists()


def test_a_download_that_cannot_work_is_refused_before_any_request(server, tmp_path):
    (tmp_path / "mine.avi").touch()
    DOWNLOADS["kinetics400"] = replace(DOWNLOADS["kinetics400"], gigabytes=1e9)
    for name, root, message in [
        ("folder", tmp_path, "needs --dataset"),
        ("ucf101", tmp_path, "not empty"),
        ("ucf101", tmp_path / "mine.avi", "Cannot write"),
        ("kinetics400", tmp_path / "new", "GB free"),
    ]:
        with pytest.raises(GraphshotError, match=message):
            download_dataset(name, root)
    assert not server.requests
    with pytest.raises(GraphshotError, match="--dataset hmdb51 --download"):
        scan("hmdb51", tmp_path / "absent")


@pytest.mark.parametrize("number", [1, 2, 3])
def test_the_official_splits_equal_their_lists(sample_data, number):
    for role in ("train", "test"):
        listed = next((sample_data / "ucf101").rglob(f"{role}list0{number}.txt")).read_text()
        assert set(official_split("ucf101", listed.splitlines(), "", number)) == {role}
    root = scan("hmdb51", sample_data / "hmdb51").root
    listed = next(root.parent.rglob(f"golf_test_split{number}.txt")).read_text().split()[::2]
    roles = official_split("hmdb51", listed, root, number).tolist()
    assert (roles.count("train"), roles.count("test")) == (70, 30)
