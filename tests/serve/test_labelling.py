"""The labelling server's guards, previews and rules for labels."""

import io
import os
import shutil

import av
import numpy as np
import pytest
from PIL import Image

import graphshot
from graphshot.serve.labelling.routes import STATIC, TYPES
from tests.support import wait_until
from tests.support.media import flat, noise, quadrants, write_counting, write_image, write_video
from tests.support.page import labelling, settled
from tests.support.processes import run

TOKEN = "open sesame;7"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A server that needs a token, with each file's id by name."""
    folder = tmp_path_factory.mktemp("labelling")
    root, store = folder / "files", folder / "store"
    write_counting(root / "counting.mp4", 100)
    write_video(
        root / "turned.mp4", [quadrants(96, 48)] * 5, configure=lambda s: s.set_display_rotation(90)
    )
    write_video(root / "target.mp4", noise(5))
    write_image(root / "wide.tif", quadrants(1200, 600))
    write_image(root / "swapped.png", flat(7))
    (root / "broken.png").write_text("no picture")
    (root / "secret.txt").write_text("secret")
    graphshot.extract(root, backbone="pixels", store=store)
    files = graphshot.load_features(store=store)
    environment = {"GRAPHSHOT_TOKEN": TOKEN, "GRAPHSHOT_CACHE": folder / "cache"}
    with labelling(root, "--store", store, **environment) as client:
        assert client.get(client.url, follow_redirects=True).status_code == 200
        client.root, client.ids = root, dict(zip(files.paths, files.hashes, strict=True))
        yield client


def test_strangers_and_other_sites_are_refused(served):
    picture = f"/preview/{served.ids['wide.tif']}/small.jpg"
    for path in ("/api/state", "/export/labels.csv", "/static/main.js", picture):
        assert served.get(path).status_code == 200
        assert served.get(path, headers={"Cookie": "graphshot_token=é".encode()}).status_code == 401
        assert served.get(path, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
        assert served.get(path, headers={"Host": "example.test"}).status_code == 400
    assert served.get("/", params={"token": "wrong"}).status_code == 401
    origin = {"Origin": "http://example.test"}
    assert served.post("/api/classes", json={"names": ["x"]}, headers=origin).status_code == 403
    assert "script-src 'self';" in served.get("/").headers["content-security-policy"]
    assert not served.get("/api/state").json()["classes"]


def test_only_previews_of_the_collection_are_served(served):
    for path in ("/preview/secret.txt/small.jpg", "/static/..%2Froutes.py", "/static/%2E%2E"):
        assert served.get(path).status_code == 404
    shutil.copy(served.root / "secret.txt", served.root / "swapped.png")
    answer = served.get(f"/preview/{served.ids['swapped.png']}/small.jpg")
    assert answer.json()["detail"].startswith("This file cannot be shown")
    assert served.get("/api/clean-up").json()["unreadable"][0]["path"] == "broken.png"
    assert {path.suffix for path in STATIC.iterdir()} == TYPES.keys()


def test_previews_show_the_whole_upright_picture_at_the_right_time(served):
    def preview(name, kind, **options):
        return served.get(f"/preview/{served.ids[name]}/small.{kind}", **options)

    assert Image.open(io.BytesIO(preview("wide.tif", "jpg").content)).size == (384, 192)
    assert Image.open(io.BytesIO(preview("turned.mp4", "jpg").content)).size == (48, 96)
    span = {"start": 1, "end": 3}
    whole = preview("counting.mp4", "mp4", params=span).content
    with av.open(io.BytesIO(whole)) as video:
        levels = [frame.to_ndarray(format="rgb24").mean() for frame in video.decode()]
    np.testing.assert_allclose(levels, 2 * np.arange(25, 75), atol=3)
    part = preview("counting.mp4", "mp4", params=span, headers={"Range": "bytes=10-19"})
    assert (part.status_code, part.content) == (206, whole[10:20])


@pytest.mark.parametrize(
    ("mark", "message"),
    [
        ({"name": "no such class"}, "renamed or deleted"),
        ({"id": "0" * 32}, "not in the collection"),
        ({"name": "", "start": 9, "end": 10}, "within a video"),
        ({"name": "", "start": 2, "end": 1}, "within a video"),
    ],
)
def test_a_bad_mark_saves_nothing(served, mark, message):
    good = {"id": served.ids["counting.mp4"], "name": "", "start": 0, "end": 1}
    answer = served.post("/api/marks", json={"marks": [good, {"id": good["id"]} | mark]})
    assert message in answer.json()["detail"]
    assert served.get("/api/state").json()["version"] == 0


def test_a_decoder_that_crashes_or_hangs_fails_one_preview(workdir):
    for seed in range(3):
        write_video(workdir / f"first/{seed}.mp4", noise(3, seed))
    graphshot.extract("first", backbone="pixels")
    for seed, name in enumerate(("crash", "hang", "fine")):
        (workdir / f"first/{seed}.mp4").rename(workdir / f"first/{name}.mp4")
    (workdir / "hook").mkdir()
    (workdir / "hook/sitecustomize.py").write_text("import tests.support.plugin")
    environment = {"STAND_IN_BREAKS_DECODERS": 1, "GRAPHSHOT_STALL_SECONDS": 2}
    environment |= {"PYTHONPATH": f"{workdir / 'hook'}:{os.environ['PYTHONPATH']}"}
    with labelling("first", GRAPHSHOT_CACHE=workdir / "cache", **environment) as client:
        cards = client.get("/api/cards", params={"view": "next"}).json()["cards"]
        urls = {card["path"]: f"/preview/{card['id']}/small.jpg" for card in cards}
        assert "crashed" in client.get(urls["crash.mp4"]).json()["detail"]
        assert "hung" in client.get(urls["hang.mp4"]).json()["detail"]
        assert client.get(urls["fine.mp4"]).headers["content-type"] == "image/jpeg"


def test_folders_are_questioned_merged_and_exported(workdir):
    for number, picture in enumerate(noise(40)):
        write_image(workdir / "files" / ("north", "south")[number % 2] / f"{number}.png", picture)
    graphshot.extract("files", backbone="pixels")
    files = graphshot.load_features()
    with labelling() as client:

        def post(route, **body):
            return client.post(f"/api/{route}", json=body).raise_for_status().json()

        def counts():
            return {one["name"]: one["labelled"] for one in settled(client)["classes"]}

        taken_off = post("marks", marks=[{"id": files.hashes[0]}])
        assert counts() == {"north": 19, "south": 20}
        post("undo", changes=taken_off["changes"])
        assert post("classes", names=["cat", " Cat", "dog", "North"])["names"][1::2] == [
            "cat",
            "north",
        ]
        marks = zip(files.hashes[:5], ["cat", "dog"] * 3, strict=False)
        post("marks", marks=[{"id": key, "name": name} for key, name in marks])
        assert wait_until(lambda: settled(client)["unclear"]) == ["north", "south"]
        post("folders", are_classes=True)
        post("class", old="south", name="dog", description="")
        assert counts() == {"north": 15, "dog": 22, "cat": 3}
        (workdir / "labels.csv").write_bytes(client.get("/export/labels.csv").content)
    from_page = graphshot.train().classifier
    shutil.rmtree("features.zarr/labels")
    from_table = graphshot.train(labels="labels.csv").classifier
    np.testing.assert_array_equal(from_page.weights, from_table.weights)


def test_an_empty_folder_gets_a_plain_message(workdir):
    (workdir / "empty").mkdir()
    assert "no videos or images" in run("label", "empty", "--port", 0, exit_code=1).lower()
    assert "Name the folder" in run("label", "--port", 0, exit_code=1)
