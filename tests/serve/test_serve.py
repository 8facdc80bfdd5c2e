import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pytest

import graphshot
from graphshot.trainer.model import saved_version
from tests.support import media, wait_until
from tests.support.models import colour_model
from tests.support.processes import run
from tests.support.server import serving


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    colour_model(folder / "model")
    media.write_image(folder / "red.png", media.flat(media.RED))
    media.write_video(folder / "blue.mp4", [media.flat(media.BLUE)] * 70)
    return folder


@pytest.fixture(scope="module")
def served(files):
    faults = {"STAND_IN_BREAKS_DECODERS": 1, "GRAPHSHOT_STALL_SECONDS": 2}
    with serving(files / "model", GRAPHSHOT_MAX_UPLOAD_MB=1, **faults) as pair:
        yield pair


def post(client, *contents, name="upload", **options):
    return client.post("/predict", files=[("file", (name, c)) for c in contents], **options)


def answers(response):
    return [prediction["answer"] for prediction in response.json()["predictions"]]


def test_uploads_get_predicts_json(served, files, monkeypatch):
    monkeypatch.chdir(files)
    (files / "empty.mp4").touch()
    names = ["blue.mp4", "red.png", "empty.mp4"]
    uploads = [("file", (name, (files / name).read_bytes())) for name in names]
    response = served[0].post("/predict?top=2", files=uploads)
    expected = asdict(graphshot.predict(names, model="model", top=2))
    for label in (label for one in expected["predictions"] for label in one["labels"]):
        label["score"] = pytest.approx(label["score"], abs=1e-5)
    assert response.json() == expected
    assert served[0].get("/health").json()["classes"] == ["red", "green", "blue"]


def test_a_path_from_a_client_is_never_opened(served, files):
    client, path = served[0], str(files / "blue.mp4")
    assert client.post("/predict", data={"file": path}).status_code == 422
    assert client.post("/predict", json={"file": path}).status_code == 422
    playlist = f"ffconcat version 1.0\nfile {path}\n"
    response = post(client, b"", path.encode(), playlist.encode(), name=path)
    assert (response.status_code, len(response.json()["failed"])) == (422, 3)


def test_files_that_crash_or_hang_the_decoder_fail_alone(served, files):
    (client, server), video = served, (files / "blue.mp4").read_bytes()
    server.children()[0].kill()
    uploads = [b"hang" + video, b"crash" + video, *[video] * 12]
    with ThreadPoolExecutor(6) as pool:
        hung, crashed, *others = pool.map(lambda data: post(client, data), uploads)
    assert "hung" in hung.json()["failed"][0]["reason"]
    assert "crashed" in crashed.json()["failed"][0]["reason"]
    assert [answers(response) for response in others] == [["blue"]] * 12


def test_an_oversized_upload_is_refused_before_it_ends(served):
    address = served[0].base_url.host, served[0].base_url.port
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\n"
    head += b"Content-Type: multipart/form-data; boundary=b\r\n"
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    for rest in (
        b"Content-Length: 99999999999\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\nffffff\r\n" + part + bytes(1_100_000),
    ):
        with socket.create_connection(address, timeout=20) as connection:
            connection.sendall(head + rest)
            assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_reload_loses_no_request_and_a_damaged_model_is_not_used(workdir, files):
    model, red, seen = colour_model(workdir / "model"), (files / "red.png").read_bytes(), []
    with serving(model) as (client, _), ThreadPoolExecutor(3) as pool:

        def ask():
            while "last" not in seen:
                seen.extend(answers(post(client, red).raise_for_status()))

        def retrain(name, backbone):
            colour_model(model, (name, "b", "c"), backbone)
            wait_until(lambda: name in seen)

        asking = [pool.submit(ask) for _ in range(3)]
        try:
            wait_until(lambda: seen)
            retrain("second", "pixels+brightness")
            for arrays in model.glob("*.safetensors"):
                arrays.write_bytes(arrays.read_bytes()[:-9])
            wait_until(lambda: client.get("/health").json()["reload_error"])
            assert answers(post(client, red)) == ["second"]
            retrain("third", "pixels+brightness")
        finally:
            seen.append("last")
        assert [future.result() for future in asking] == [None] * 3
        health = client.get("/health").json()
    assert (health["model"], health["reload_error"]) == (saved_version(model)[:12], None)
    assert set(seen) == {"red", "second", "third", "last"}


def test_a_port_in_use_gets_a_message(served, files):
    port = served[0].base_url.port
    assert "another --host or --port" in run(
        "serve", "--model", files / "model", "--port", port, exit_code=1
    )
