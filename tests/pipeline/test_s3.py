"""The store on a real S3 server, SeaweedFS, on loopback."""

import json
import shutil
import socket
from contextlib import suppress

import numpy as np
import pytest
import s3fs

import graphshot
from graphshot.api.doctor import doctor
from graphshot.pipeline.store import Store
from graphshot.pipeline.store.files import open_files
from tests.support import media, require, wait_until
from tests.support.processes import Process, Redis, free_port, run, start

KEYS = {"AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "not-a-real-secret"}


@pytest.fixture(scope="module", autouse=True)
def server(tmp_path_factory):
    weed = require(shutil.which("weed"), "SeaweedFS is not installed")
    folder, port = tmp_path_factory.mktemp("s3"), free_port()
    credentials = [dict(zip(("accessKey", "secretKey"), KEYS.values(), strict=True))]
    identity = {
        "name": "tester",
        "credentials": credentials,
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    services = ("master.port", "volume.port", "filer.port")
    ports = [f"-{name}={free_port()}" for s in services for name in (s, f"{s}.grpc")]
    command = [weed, "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", *ports]
    command += [
        "-master.volumeSizeLimitMB=64",
        "-master.telemetry=false",
        "-s3",
        f"-s3.port={port}",
    ]
    command += [
        f"-s3.port.grpc={free_port()}",
        "-s3.port.iceberg=0",
        f"-s3.config={folder}/s3.json",
    ]

    def listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with Process(command), pytest.MonkeyPatch.context() as patch:
        local = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        for name, value in (KEYS | local).items():
            patch.setenv(name, value)
        wait_until(listening)
        s3fs.S3FileSystem().mkdir("bucket")
        yield


def test_swap_is_conditional_on_the_server(monkeypatch):
    files = open_files("s3://bucket/swap")
    assert files.swap("pointer", None, b"1") and files.swap("pointer", b"1", b"2")
    real_read = files.read

    def overtaken(path):
        found = real_read(path)
        monkeypatch.undo()
        files.write(path, b"rival")
        return found

    for path, expected in [("pointer", b"2"), ("new", None)]:
        monkeypatch.setattr(files, "read", overtaken)
        assert not files.swap(path, expected, b"3") and files.read(path) == b"rival"


def test_a_cluster_extracts_updates_and_cleans_up(workdir):
    expected, store = media.write_shades(workdir / "shades", 30), "s3://bucket/features.zarr"
    with Redis() as redis:
        shared = ["--store", store, "--broker", redis.url, "--root", "shades"]
        with start("worker", *shared):
            command = ["extract", *shared, "--backbone", "pixels", "--json"]
            with start(*command) as first, start(*command) as second:
                assert first.result()["items"] == second.result()["items"] == 30
            media.write_image(workdir / "shades/new.png", media.flat(99))
            assert run(*command)["extracted"] == 1
    assert media.stored_levels(graphshot.load_features(store=store)) == expected | {"new.png": 99}
    opened = Store.open(store)
    assert opened.unmerged_units() == 0
    tables = {
        path.split("/")[4] for path in s3fs.S3FileSystem().find(f"{store}/sets/shades-pixels")
    }
    assert tables == {opened.choose().table, "zarr.json", "seal"}
    opened.save_graph("g", {"a": np.eye(2)}, {})
    assert opened.graphs() == ["g"] and opened.load_graph("g")[0]["a"].tolist() == [[1, 0], [0, 1]]


def test_a_wrong_key_names_the_store():
    message = run("status", "--store", "s3://bucket/x", exit_code=1, AWS_SECRET_ACCESS_KEY="wrong")
    assert "Cannot use the store s3://bucket/x" in message


def test_doctor_tries_a_bucket_and_leaves_nothing_in_it(workdir, monkeypatch):
    def examine():
        findings = doctor("absent", store="s3://bucket/examined")
        return [one for one in findings if one.subject == "Store"][-1]

    assert "takes conditional writes" in examine().found
    assert "doctor" not in str(s3fs.S3FileSystem(skip_instance_cache=True).find("bucket"))
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "another-made-up-secret")
    s3fs.S3FileSystem.clear_instance_cache()
    assert "Cannot use the store" in examine().fix
    s3fs.S3FileSystem.clear_instance_cache()
