import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from graphshot.pipeline.collection import Collection
from graphshot.trainer.report import render_report
from graphshot.trainer.results import Card, Gallery, Outcome, Predictions, Score
from tests.support import media, require

MARKUP = "<script>document.title='run'</script><img src=x>"
# The report allows no script, so a page around it does the looking.
INSPECTOR = """<iframe src="report.html" width="1200" height="900"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, all = (query) => [...page.querySelectorAll(query)];
  const boxes = all(".graph text").map((text) => text.getBoundingClientRect());
  const meet = (a, b) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  document.querySelector("pre").textContent = JSON.stringify({
    scripts: all("script").length,
    sections: all("section[id]").map((section) => section.id),
    pictures: all("img").map((image) => image.naturalWidth),
    overflows: page.documentElement.scrollWidth > 1200,
    names: boxes.length,
    overlaps: boxes.some((a, i) => boxes.slice(0, i).some((b) => meet(a, b))),
    shown: page.body.innerText.includes("document.title='run'"),
  });
};
</script>"""


def outcome_for(count, root):
    """Three items a class. Item 0 is a sure mistake, and items 1 to 3 are doubtful ones."""
    classes = (MARKUP, *(f"playing thing {number}" for number in range(1, count)))
    labels = np.arange(3 * count) % count
    probabilities = np.eye(count)[labels]
    probabilities[:4] = np.roll(probabilities[:4], 1, axis=1)
    probabilities[1:4] = (probabilities[1:4] + 1 / count) / 2
    paths = np.array(["0.png", "1.mp4", "2.mp4", *(f"{n}.png" for n in range(3, len(labels)))])
    media.write_image(root / "0.png", media.quadrants())
    media.write_video(root / "1.mp4", media.noise(3))
    (root / "2.mp4").write_text("<html>")
    names, vectors = np.array(classes)[labels], probabilities
    items = Collection("x", "folder", str(root), (), (), paths, names, paths, paths, paths, vectors)
    return Outcome(
        {"test_classes": list(classes), MARKUP: {"nested": True}},
        [Score("auto", 73.3, 9), Score("ridge", 60, 11, MARKUP)],
        "auto",
        predictions=Predictions(items, classes, probabilities),
        class_graph=(classes, np.random.default_rng(0).random((count, count))),
        notes=[MARKUP],
        verdict=MARKUP,
        next_steps=[MARKUP],
        galleries=[Gallery("suspects", MARKUP, MARKUP, str(root), {"": [Card("0.png", MARKUP)]})],
        files={"sheet.png": (root / "0.png").read_bytes()},
    )


def inspect(page, folder):
    chromium = require(shutil.which("chromium"), "chromium is not installed")
    (folder / "report.html").write_text(page, encoding="utf-8")
    (folder / "inspector.html").write_text(INSPECTOR)
    flags = """headless disable-gpu disable-quic no-first-run disable-background-networking
        disable-component-update disable-sync allow-file-access-from-files dump-dom""".split()  # noqa: SIM905
    flags += ["no-sandbox"] * (os.geteuid() == 0) + [f"user-data-dir={folder / 'profile'}"]
    command = [chromium, *(f"--{flag}" for flag in flags), (folder / "inspector.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return json.loads(re.search("<pre>(.*?)</pre>", dom)[1])


@pytest.mark.parametrize(("count", "heat_map"), [(5, []), (400, [400])])
def test_the_page_works_in_a_browser_and_names_stay_text(count, heat_map, tmp_path):
    page = render_report(outcome_for(count, tmp_path))
    assert inspect(page, tmp_path) == {
        "scripts": 0,
        "sections": [
            *("accuracy", "notes", "classes", "suspects", "mistakes"),
            *("confusion", "calibration", "graph", "protocol"),
        ],
        "pictures": [64, 160, 160, *heat_map],  # The broken file and the missing one get none.
        "overflows": False,
        "names": count,
        "overlaps": False,
        "shown": True,
    }
    assert len(page) < 500_000 and not re.search(r'(src|href)="(?!data:)', page)


def test_a_likely_wrong_label_is_not_shown_again_as_a_mistake(tmp_path):
    page = render_report(outcome_for(5, tmp_path))
    suspects, mistakes = page.split('id="suspects"')[1].split('id="mistakes"')
    assert re.findall(r">(\d\.\w+)</span>", suspects) == ["0.png"]
    assert re.findall(r">(\d\.\w+)</span>", mistakes) == ["1.mp4", "2.mp4", "3.png"]


def test_missing_parts_are_left_out():
    page = render_report(Outcome({"shots": 0}, [], "auto"))
    assert re.findall(r'<section id="(\w+)"', page) == ["protocol"]
    assert "accuracy was not estimated" in page
