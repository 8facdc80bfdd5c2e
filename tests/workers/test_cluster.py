import json
import shutil
import subprocess

import numpy as np
import pytest

import graphshot
from graphshot.pipeline.store import Store
from tests.support import media, wait_until
from tests.support.processes import PASSWORD, Redis, free_port, run, start


def test_two_workers_give_the_i3d_features_and_the_graph_of_a_local_run(
    cluster, sample_data, tmp_path
):
    cluster.root = tmp_path / "videos"
    for video in sorted((sample_data / "ucf101").rglob("*.avi"))[8:16]:
        (cluster.root / video.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(video, cluster.root / video.parent.name)
    graphshot.extract(cluster.root, dataset="ucf101", clips=1, clip_frames=9, store="local")
    # One worker has no weights of its own, and gets them through the store.
    cluster.worker(GRAPHSHOT_I3D_WEIGHTS="absent", GRAPHSHOT_CACHE=tmp_path / "cache")
    cluster.worker()
    coordinator = cluster.extract("--dataset", "ucf101", "--clips", 1, "--clip-frames", 9)
    cluster.wait_until_busy(2)
    assert coordinator.result()["extracted"] == 8 and "failed" not in coordinator.stderr
    local, remote = graphshot.load_features(store="local"), graphshot.load_features()
    np.testing.assert_array_equal(remote.vectors, local.vectors)

    status = run("status", "--broker", cluster.redis.url, "--json")
    assert [worker["device"] for worker in status["workers"]] == ["cpu", "cpu"]
    assert status["queues"] == {"extract": 0, "kg": 0}
    built = run("kg", "build", "--kg", "a-kg", "--broker", cluster.redis.url, "--json")
    assert built == run("kg", "build", "--kg", "a-kg", "--store", "local", "--json")
    served, own = (Store.open(url).load_graph(built["graph"]) for url in ("features.zarr", "local"))
    assert served[1] == own[1]
    for name, array in own[0].items():  # Text vectors vary in the last bit with their batch.
        np.testing.assert_allclose(served[0][name], array, atol=1e-5)
    stored = (path.read_bytes() for path in tmp_path.glob("features.zarr/**/*") if path.is_file())
    assert not any(PASSWORD.encode() in data for data in stored)


def test_jobs_are_json(cluster):
    cluster.worker(STAND_IN_SECONDS=1)
    cluster.extract()
    message = json.loads(wait_until(lambda: cluster.redis.client.lindex("graphshot:extract", 0)))
    assert message["content-type"] == "application/json"


@pytest.mark.parametrize("command", ["extract", "worker"])
def test_a_wrong_address_or_password_is_named_and_not_shown(cluster, command):
    for url, cause in [
        (
            f"redis://:{PASSWORD}@127.0.0.1:{free_port()}/0",
            "Cannot reach Redis at redis://127.0.0.1",
        ),
        (cluster.redis.url.replace(PASSWORD, f"{PASSWORD}x"), "refused the password"),
        (f"redis://:{PASSWORD}/x@127.0.0.1/0", "--broker takes redis://"),
        (f"{cluster.redis.url}?ssl_ca_certs={PASSWORD}", "does not know an option in --broker"),
    ]:
        message = run(command, "--root", cluster.root, "--broker", url, exit_code=1)
        assert cause in message and PASSWORD not in message


@pytest.mark.parametrize("fault", ["root", "link", "store", "version"])
def test_a_misconfigured_worker_is_named_and_fails_no_file(cluster, tmp_path, fault):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    if fault == "link":
        (cluster.root / "link.png").symlink_to(
            media.write_image(elsewhere / "a.png", media.flat(9))
        )
    (elsewhere / "sitecustomize.py").write_text(
        "import graphshot.version as v; v.__version__ = '9'"
    )
    arguments, options, cause = {
        "root": ([], {"root": elsewhere}, f"Start it with --root {cluster.root}"),
        "link": ([], {}, "outside this worker's --root"),
        "store": (["--store", elsewhere], {}, "cannot see the coordinator's store"),
        "version": ([], {"PYTHONPATH": elsewhere}, "runs graphshot version 9"),
    }[fault]
    cluster.worker(*arguments, **options)
    assert cause in cluster.extract().result(exit_code=1)
    assert graphshot.extract(cluster.root, backbone="pixels").failed == []


def test_tls_checks_the_certificate(workdir):
    media.write_shades(workdir / "shades", 4)
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", "key.pem", "-out", "cert.pem"]
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files], check=True
    )
    port = free_port()
    tls = ["--tls-cert-file", "cert.pem", "--tls-key-file", "key.pem", "--tls-auth-clients", "no"]
    with Redis("--tls-port", port, *tls):
        url = f"rediss://:{PASSWORD}@127.0.0.1:{port}/0"
        assert "certificate verify failed" in run("status", "--broker", url, exit_code=1)
        shared = ["--root", "shades", "--broker", f"{url}?ssl_ca_certs={workdir}/cert.pem"]
        with start("worker", *shared):
            assert run("extract", *shared, "--backbone", "pixels", "--json")["extracted"] == 4
