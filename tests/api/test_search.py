import shutil

import pytest

import graphshot
from graphshot.errors import GraphshotError
from tests.support.media import BLUE, GREEN, RED, flat, write_image, write_video
from tests.support.page import labelling, settled
from tests.support.processes import run


def test_an_example_finds_pictures_and_each_moment_of_a_video_once(workdir):
    seconds = [RED if 20 <= n < 28 or 70 <= n < 78 else BLUE for n in range(90)]
    write_video(workdir / "files/film.mp4", [*map(flat, seconds)], fps=1)
    write_image(workdir / "files/green.png", flat(GREEN))
    graphshot.extract("files", backbone="pixels")
    red = write_image(workdir / "red.png", flat(RED))

    first, second, third = run("search", "--like", red, "--top", 3, "--json")["results"]
    assert first["path"] == second["path"] == "film.mp4"
    middles = sorted((one["start"] + one["end"]) / 2 for one in (first, second))
    assert middles == pytest.approx([24, 74], abs=4)
    assert first["score"] >= second["score"] > 0.95 > third["score"]
    known = run("search", "--like", "files/green.png", "--top", 1, "--json")["results"]
    assert known == [{"path": "green.png", "score": 1}]
    assert graphshot.search(like=flat(GREEN), top=1).results[0].path == "green.png"

    for arguments, message in [
        ({}, "either words"),
        ({"text": " "}, "either words"),
        ({"text": "red", "like": red}, "either words"),
        ({"like": "absent.png"}, "no such file"),
        ({"text": "red", "top": 0}, "above 0"),
        ({"text": "red"}, "cannot read words"),
    ]:
        with pytest.raises(GraphshotError, match=message):
            graphshot.search(**arguments)


def test_words_find_and_sort_real_pictures(workdir, sample_data):
    (workdir / "pile").mkdir()
    for name in ("hat", "shoes", "dress"):
        for number, path in enumerate(
            sorted((sample_data / "suite/clothing" / name).iterdir())[:2]
        ):
            shutil.copy(path, f"pile/{name} {number}.jpg")
    graphshot.extract("pile", backbone="siglip2")
    found = graphshot.search("something to wear on the feet", top=2).results
    assert {one.path for one in found} == {"shoes 0.jpg", "shoes 1.jpg"}
    with labelling("pile") as client:
        client.post("/api/classes", json={"names": ["hat", "shoes", "dress"]})
        settled(client)
        cards = client.post("/api/search", json={"text": "a dress"}).json()["cards"]
    assert [card["guesses"][0]["name"] for card in cards] == [c["path"].split()[0] for c in cards]
    assert cards[0]["path"].startswith("dress")
