"""How S3, NFS and Windows differ from a local disk, on mocks of them."""

import hashlib
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
import s3fs

from graphshot.pipeline import atomic
from graphshot.pipeline.store.files import LocalFiles, open_files


class Bucket(BaseHTTPRequestHandler):
    """A policy that lets a user list only a prefix, so that a missing key is 403."""

    protocol_version = "HTTP/1.1"  # Answers "Expect: 100-continue".

    def answer(self, status, body=b"", code=None):
        body = f"<Error><Code>{code}</Code></Error>".encode() if code else body
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def do_GET(self):
        state, url = self.server.state, urlsplit(self.path)
        if "list-type" in url.query and state.may_list:
            prefix = parse_qs(url.query).get("prefix", [""])[0]
            keys = (key for key in state.objects if key.startswith(prefix))
            rows = "".join(f"<Contents><Key>{key}</Key><Size>1</Size></Contents>" for key in keys)
            return self.answer(200, f"<ListBucketResult>{rows}</ListBucketResult>".encode())
        data = state.objects.get(url.path.removeprefix("/bucket/"))
        return self.answer(403, code="AccessDenied") if data is None else self.answer(200, data)

    do_HEAD = do_GET

    def do_PUT(self):
        state, data = self.server.state, self.rfile.read(int(self.headers["Content-Length"]))
        if state.conflicts:
            state.conflicts -= 1
            return self.answer(409, code="ConditionalRequestConflict")
        state.objects[self.path.removeprefix("/bucket/")] = data
        return self.answer(200)

    def do_POST(self):
        request, errors = self.rfile.read(int(self.headers["Content-Length"])).decode(), ""
        for key in re.findall("<Key>(.*?)</Key>", request):
            if "locked" in key:
                errors += f"<Error><Key>{key}</Key><Code>AccessDenied</Code></Error>"
            else:
                self.server.state.objects.pop(key, None)
        self.answer(200, f"<DeleteResult>{errors}</DeleteResult>".encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def bucket(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.state = SimpleNamespace(objects={}, conflicts=0, may_list=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "tester")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "not-a-real-secret")
        monkeypatch.setattr(s3fs.S3FileSystem, "cachable", False)
        server.state.files = open_files("s3://bucket/store")
        yield server.state
        server.shutdown()


def test_a_conflicting_conditional_write_is_tried_again(bucket):
    for expected, data in [(None, b"1"), (b"1", b"2")]:
        bucket.conflicts = 2
        assert bucket.files.swap("pointer", expected, data)
        assert bucket.objects == {"store/pointer": data}


def test_a_missing_key_may_be_answered_with_403(bucket):
    assert bucket.files.read("sets/zarr.json") is None
    bucket.may_list = False
    with pytest.raises(PermissionError, match="s3:ListBucket"):
        bucket.files.read("sets/zarr.json")


def test_a_bulk_delete_reports_the_keys_that_it_left(bucket):
    bucket.objects |= dict.fromkeys(["store/a/1", "store/a/locked", "store/b", "store/bc"], b"x")
    with pytest.raises(OSError, match=r"cannot delete store/a/locked \(AccessDenied\)"):
        bucket.files.delete("a", "b", "missing")
    assert [*bucket.objects] == ["store/a/locked", "store/bc"]


def test_a_remembered_not_found_is_asked_again(tmp_path, monkeypatch):
    """As an NFS client, which forgets what a folder lacked when that folder is opened."""
    files = LocalFiles(tmp_path)
    files.write("units/id/file", b"new")
    lacking, real_scandir = set(), os.scandir

    def remembering(function):
        def call(path, *arguments):
            if lacking & {Path(path), *Path(path).parents}:
                raise FileNotFoundError(path)
            return function(path, *arguments)

        return call

    def scandir(folder):
        lacking.difference_update({path for path in lacking if path.parent == folder})
        return real_scandir(folder)

    monkeypatch.setattr(Path, "open", remembering(Path.open))
    monkeypatch.setattr(os, "listdir", remembering(os.listdir))
    monkeypatch.setattr(os, "scandir", remembering(scandir))
    for unseen in (tmp_path, tmp_path / "units/id", tmp_path / "units/id/file"):
        lacking.add(unseen)
        assert files.names("units/id") == ["file"]
        lacking.add(unseen)
        assert files.read("units/id/file") == b"new"


def test_windows_flushes_neither_folders_nor_read_only_files(tmp_path, monkeypatch):
    def open_as_windows(path, flags):
        if Path(path).is_dir() or not flags & os.O_RDWR:
            raise PermissionError(path)
        return os.open(path, flags)

    monkeypatch.setattr(atomic, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(atomic, "os", SimpleNamespace(**vars(os) | {"open": open_as_windows}))
    LocalFiles(tmp_path).write("file", b"data")
    assert (tmp_path / "file").read_bytes() == b"data"
