"""The labelling page in Chromium, against the real server."""

import csv
import io
import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

import graphshot
from graphshot.pipeline.labels import Journal
from graphshot.pipeline.store import Store
from tests.support import wait_until
from tests.support.media import write_image, write_video
from tests.support.page import chromium, labelling, settled

COLOURS = {"red": (200, 40, 40), "green": (40, 200, 40), "blue": (40, 40, 200)}
MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a tab. No tab may raise an error, open an alert or ask another server for anything."""
    context, problems = browser.new_context(viewport={"width": 1000, "height": 560}), []
    context.set_default_timeout(60_000)

    def open_tab(client):
        def check(request):
            if not request.url.removeprefix("blob:").startswith(str(client.base_url)):
                problems.append(request.url)

        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on("request", check)
        page.goto(client.url)
        return page

    yield open_tab
    context.close()
    assert not problems


def speckled(colour, seed, side=32):
    blocks = np.random.default_rng(seed).integers(-35, 36, (8, 8, 3))
    return (blocks.repeat(side // 8, 0).repeat(side // 8, 1) + colour).astype(np.uint8)


def pile(folder, count):
    """Pictures whose names start with their colour."""
    for number in range(count):
        name = [*COLOURS][number % 3]
        write_image(folder / f"{name} {MARKUP} {number}.png", speckled(COLOURS[name], number))
    graphshot.extract(folder, backbone="pixels")
    return folder


def paths(page):
    return page.locator(".card .picture").evaluate_all("all => all.map((one) => one.title)")


def captions(page):
    return page.locator(".caption .clipped").all_inner_texts()


def saved_labels():
    store = Store.open("features.zarr")
    return [*Journal.open(store, store.choose().name).labels()]


def test_a_pile_of_pictures_becomes_a_classifier_by_keyboard(workdir, visit):
    folder = pile(workdir / "pile", 60)
    before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}
    with labelling(folder) as client:
        page = visit(client)
        press, notice = page.keyboard.press, page.locator("#notice")
        expect(page.get_by_label("Class names")).to_be_focused()
        page.keyboard.type("red, green, blue\n")
        expect(page.locator("#classes a")).to_have_count(3)
        expect(page.locator("#progress")).to_contain_text("Label one example of each")
        expect(page.locator(".picture:focus")).to_have_count(1)

        first = paths(page)
        for path in first[:6]:
            press(str(1 + [*COLOURS].index(path.split()[0])))
        expect(page.locator(".caption", has_text="✓")).to_have_count(6)
        expect(page.locator("#progress")).to_contain_text("guesses")
        assert paths(page) == first, "a new model must not reshuffle the grid"

        press("r")
        expect(page.locator(".card.tinted:not(.labelled)")).to_have_count(len(first))
        second = paths(page)
        assert captions(page) == [path.split()[0] for path in second]
        assert captions(page) == sorted(captions(page), key=[*COLOURS].index)
        press("Enter")
        expect(notice).to_have_text(f"Confirmed {len(second)} labels.")
        expect(page.get_by_title(second[0])).to_have_count(0)
        assert len(saved_labels()) == 6 + len(second)
        press("z")
        expect(notice).to_contain_text("Undone")
        assert (paths(page), len(saved_labels())) == (second, 6)
        press("Enter")
        expect(page.locator("#progress")).to_contain_text("95% interval")
        expect(page.locator("#classes")).to_contain_text("precision 100% · recall 100%")

        page.get_by_label("Edit blue").press("Enter")
        page.get_by_role("dialog").get_by_label("Name").first.fill(f"={MARKUP}")
        press("Enter")
        expect(page.locator("#classes a").last).to_contain_text(MARKUP)

        press("g")
        page.locator("a.tile").first.press("Enter")
        expect(page.locator(".picture:focus")).to_have_count(1)
        colour = paths(page)[0].split()[0]
        press("f")
        expect(page.locator("main h2")).to_contain_text("Similar to")
        expect(page.locator(".card")).to_have_count(len(first))
        assert {path.split()[0] for path in paths(page)} == {colour}

        page.locator("#finish").press("Enter")
        press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text("Saved. ")
        with page.expect_download() as download:
            page.get_by_text("Download answers.csv").press("Enter")
        text = download.value.path().read_text("utf-8-sig")
    names = {"red": "red", "green": "green", "blue": f"'={MARKUP}"}
    answers = [*csv.DictReader(io.StringIO(text))]
    assert len(answers) == 60
    assert all(row["answer"] == names[row["path"].split()[0]] for row in answers)
    assert set(graphshot.load_classifier("model").classes) == {"red", "green", f"={MARKUP}"}
    assert before == {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.iterdir()}


def test_labels_survive_a_second_tab_a_kill_and_a_move(workdir, visit):
    folder = pile(workdir / "pile", 11)
    with labelling(folder) as client:
        client.post("/api/classes", json={"names": [*COLOURS]})
        cards = client.get("/api/cards", params={"view": "next"}).json()["cards"]
        examples = {card["path"].split()[0]: card["id"] for card in cards}
        client.post(
            "/api/marks", json={"marks": [{"id": v, "name": k} for k, v in examples.items()]}
        )
        settled(client)
        page, other = visit(client), visit(client)
        for tab in page, other:
            expect(tab.locator(".card.tinted")).to_have_count(8)
        fixed = paths(page)[0]
        page.locator(".caption").first.click()
        page.get_by_role("combobox").fill("odd one")
        page.get_by_role("option", name="New class").click()
        expect(page.locator(".caption").first).to_have_text("odd one✓")
        other.keyboard.press("Enter")
        expect(other.locator("#notice")).to_have_text("Confirmed 7 labels.")
        expect(other.locator("main")).to_contain_text("Nothing is left to label")
        other.close()

        client.server.kill()
        page.locator(".picture").nth(1).press("4")
        expect(page.locator("#lost")).to_be_visible()
        expect(page.locator("#notice")).to_contain_text("Not saved")
        expect(page.locator(".card.labelled")).to_have_count(1)
    (folder / fixed).rename(folder / "moved.png")
    with labelling(folder, port=client.base_url.port):
        expect(page.locator("#lost")).to_be_hidden()
        page.reload()
        expect(page.locator("#progress")).to_contain_text("11 of 11 files labelled")
        page.get_by_role("link", name="odd one").click()
        expect(page.get_by_title("moved.png")).to_be_visible()
        page.keyboard.press("z")
        expect(page.locator("#progress")).to_contain_text("10 of 11 files labelled")


def test_wrong_labels_and_copies_are_shown_side_by_side_on_a_phone(workdir, visit):
    for number in range(90):
        name = [*COLOURS][number % 3]
        write_image(workdir / f"set/{name}/{number}.png", speckled(COLOURS[name], number))
    (workdir / "set/red/0.png").rename("set/blue/stray.png")
    shutil.copy("set/green/1.png", "set/green/copy.png")
    (workdir / "set/red/broken.png").write_text("no picture")
    graphshot.extract("set", backbone="pixels")
    with labelling() as client:
        page = visit(client)
        page.set_viewport_size({"width": 360, "height": 640})
        page.get_by_role("link", name="Clean up").click()
        suspect = page.get_by_role("group", name="blue/stray.png")
        expect(suspect.locator("img")).to_have_count(3)
        expect(page.locator(".tile", has_text="green/copy.png")).to_contain_text("green/1.png")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        suspect.get_by_role("button", name="Change to red").click()
        expect(suspect).to_contain_text("Changed to red")
    assert [label.name for label in saved_labels()] == ["red"]


def test_clips_play_on_hover_whatever_their_codec(workdir, visit):
    codecs = {"a.avi": "mpeg4", "b.wmv": "wmv2", "c.mkv": "ffv1", "gone.mp4": "h264"}
    for seed, (name, codec) in enumerate(codecs.items()):
        frames = [speckled(128, 100 * seed + number // 5) for number in range(50)]
        write_video(workdir / "clips" / name, frames, codec=codec)
    graphshot.extract("clips", backbone="pixels")
    with labelling("clips") as client:
        (workdir / "clips/gone.mp4").unlink()
        page = visit(client)
        expect(page.get_by_title("gone.mp4")).to_contain_text("This file is missing")
        for name in [*codecs][:3]:
            page.get_by_title(name).hover()
            video = page.get_by_title(name).locator("video")
            expect(video).to_have_js_property("duration", 2)
            expect(video).not_to_have_js_property("currentTime", 0)
            expect(page.locator("video")).to_have_count(1)


def test_ranges_are_drawn_adjusted_and_confirmed_on_a_long_recording(workdir, visit):
    events = [(10, 16), (40, 46), (70, 76), (100, 106)]
    red = [any(start <= n / 5 < end for start, end in events) for n in range(600)]
    frames = [speckled(COLOURS["red" if on else "blue"], n // 3) for n, on in enumerate(red)]
    write_video(workdir / "film/long.avi", frames, fps=5, codec="mpeg4")
    graphshot.extract("film", backbone="pixels")

    def ranges():
        return sorted((one.start, one.end) for one in saved_labels() if one.name)

    with labelling("film") as client:
        client.post("/api/classes", json={"names": ["alarm"]})
        page = visit(client)
        press, notice = page.keyboard.press, page.locator("#notice")
        page.get_by_role("link", name="Timelines").click()
        page.get_by_role("link", name="long.avi").click()
        expect(page.locator(".lane")).to_have_count(2)
        lane = page.locator(".lane").first.bounding_box()

        def drag(start, end):
            page.mouse.move(lane["x"] + lane["width"] * start / 120, lane["y"] + 17)
            page.mouse.down()
            page.mouse.move(lane["x"] + lane["width"] * end / 120, lane["y"] + 17, steps=3)
            page.mouse.up()

        drag(10, 20)
        expect(page.locator(".range.selected")).to_have_accessible_name(re.compile("^alarm"))
        assert wait_until(ranges) == [pytest.approx((10, 20), abs=0.3)]
        drag(20, 16)
        expect(notice).to_have_text(re.compile("to 0:1[56]"))
        wait_until(lambda: ranges() == [pytest.approx((10, 16), abs=0.3)])

        press("Escape")
        forward = ["ArrowRight"]
        for key in ["Shift+ArrowRight"] * 2 + forward * 4 + ["i"] + forward * 6 + ["o", "1"]:
            press(key)
        expect(page.locator(".range:not(.proposed)")).to_have_count(2)
        assert wait_until(lambda: ranges()[1:]) == [pytest.approx((40, 46), abs=0.3)]

        settled(client)
        expect(page.locator(".lane svg")).to_have_count(1)
        expect(page.locator(".proposed")).to_have_count(2)
        # Until its next poll, the page may still show the proposals of an earlier fit.
        video = {"id": str(graphshot.load_features().hashes[0])}
        newest = client.get("/api/recording", params=video).json()["proposed"][0]
        span = "1:{:02} to 1:{:02}".format(*(int(newest[edge]) - 60 for edge in ("start", "end")))
        expect(page.locator(".proposed").first).to_have_accessible_name(re.compile(span))
        press("Enter")
        press("Enter")
        expect(page.locator(".range:not(.proposed)")).to_have_count(3)
        assert wait_until(lambda: ranges()[2:]) == [pytest.approx((70, 76), abs=2.6)]

        # Playback runs on from one piece of the recording into the next, and shows that time.
        page.mouse.click(lane["x"] + lane["width"] * 99.4 / 120, lane["y"] - 10)
        press(" ")
        expect(page.locator(".now")).to_contain_text(re.compile(r"1:4[0-4]\.[5-9]"))
        press(" ")
        colour = page.locator("video").evaluate(
            """(video) => {
                const canvas = new OffscreenCanvas(1, 1).getContext("2d");
                canvas.drawImage(video, 0, 0, 1, 1);
                return [...canvas.getImageData(0, 0, 1, 1).data];
            }"""
        )
        assert colour[:3] == pytest.approx(COLOURS["red"], abs=45)

        press("l")
        expect(page.locator(".card")).to_have_text([re.compile("at 1:[34].*alarm")])
        press("Enter")
        expect(notice).to_have_text("Confirmed 1 label.")
        assert len(ranges()) == 4
        (workdir / "labels.csv").write_bytes(client.get("/export/labels.csv").content)
        assert client.get("/export/answers.csv").text.count('"alarm"') == 4
