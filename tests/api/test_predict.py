import csv
import io

import numpy as np
import pytest

import graphshot
from graphshot.api import unseen
from graphshot.errors import GraphshotError
from graphshot.pipeline.settings import Settings
from graphshot.trainer.linear import LinearModel
from graphshot.trainer.model import load_classifier
from tests.support import media
from tests.support.models import colour_model

COLOURS = {"red": media.RED, "=green": media.GREEN, "blue": media.BLUE}


def tinted(colour, seed):
    noise = np.random.default_rng(seed).integers(-15, 15, (8, 8, 3))
    return (noise + colour).astype(np.uint8).repeat(4, axis=0).repeat(4, axis=1)


@pytest.fixture
def model(workdir):
    for name, colour in COLOURS.items():
        for seed in range(8):
            media.write_video(workdir / f"clips/{name}/{seed}.mp4", [tinted(colour, seed)] * 5)
    graphshot.extract("clips", backbone="pixels", clip_frames=5, clips=1)
    return graphshot.train(out="model").model


def test_files_and_folders_get_answers_and_a_bad_file_fails_alone(model, workdir):
    media.write_video(workdir / "new/-a b.MP4", [tinted(media.GREEN, 20)] * 5)
    media.write_video(workdir / "blue.mp4", [tinted(media.BLUE, 21)] * 5)
    (workdir / "new/bad.mp4").touch()
    before = graphshot.status()
    answers = graphshot.predict(["new", workdir / "blue.mp4", "absent.mp4"], model=model, top=2)
    found = {p.path: p.labels[0].label for p in answers.predictions}
    assert found == {"new/-a b.MP4": "=green", str(workdir / "blue.mp4"): "blue"}
    assert {failure.path for failure in answers.failed} == {"absent.mp4", "new/bad.mp4"}
    assert graphshot.status() == before
    rows = list(csv.DictReader(io.StringIO(answers.to_csv().decode("utf-8-sig"))))
    assert rows[0]["label"] == "'=green" and float(rows[0]["score"]) > float(rows[0]["score_2"])
    assert rows[-1]["failure"] == "the file is empty"


def test_stored_features_are_reused(model, monkeypatch):
    monkeypatch.delattr(unseen, "Coordinator")
    answers = graphshot.predict("clips/red", model=model)
    assert [p.labels[0].label for p in answers.predictions] == ["red"] * 8


def test_weights_that_the_model_does_not_use_are_refused(model, workdir):
    (workdir / "other.pt").write_text("weights")
    with pytest.raises(GraphshotError, match="did not come from"):
        graphshot.predict("clips/red", model=model, weights="other.pt")


def test_sorting_copies_and_never_overwrites(workdir):
    saved = colour_model(workdir / "model", classes=("../Red", "unsure", "CON"))
    for name, colour in [("a/x", media.RED), ("b/x", (240, 0, 0)), ("b/y", media.GREEN)]:
        media.write_image(workdir / f"new/{name}.png", media.flat(colour))
    media.write_image(workdir / "new/z.png", media.flat(media.BLUE))
    media.write_image(workdir / "new/grey.png", media.flat(100))
    (workdir / "out/_._Red").mkdir(parents=True)
    (workdir / "out/_._Red/x.png").write_text("mine")
    for _ in range(2):
        assert graphshot.predict("new", model=saved, sort_into="out").failed == []
    found = {str(p.relative_to(workdir / "out")): p.read_bytes() for p in workdir.glob("out/*/*")}
    assert found.pop("_._Red/x.png") == b"mine"
    assert found == {
        target: (workdir / f"new/{source}.png").read_bytes()
        for target, source in {
            "_._Red/x (2).png": "a/x",
            "_._Red/x (3).png": "b/x",
            "unsure (2)/y.png": "b/y",
            "_CON/z.png": "z",
            "unsure/grey.png": "grey",
        }.items()
    }


def test_a_timeline_finds_the_changes_and_the_unknown(model, workdir):
    scenes = [(media.RED, 50), (media.BLUE, 25), (media.WHITE, 25)]
    frames = [tinted(colour, 30) for colour, count in scenes for _ in range(count)]
    path = media.write_video(workdir / "long.mp4", frames)
    (prediction,) = graphshot.predict(path, model=model, timeline=True).predictions
    spans = [(s.label, round(s.start * 4) / 4, round(s.end * 4) / 4) for s in prediction.segments]
    assert spans == [("red", 0, 2), ("blue", 2, 3), ("unsure", 3, 4)]


def test_names_alone_label_real_videos(sample_data, workdir):
    classes = ["Archery", "PlayingPiano", "Surfing"]
    videos = [min((sample_data / "ucf101/UCF-101" / name).iterdir()) for name in classes]
    answers = graphshot.predict(videos, labels=classes)
    assert [prediction.labels[0].label for prediction in answers.predictions] == classes


def test_a_saved_classifier_opens_the_same(tmp_path):
    arrays = {"centre": np.ones(2), "weights": np.eye(2)[::-1].T, "bias": np.arange(2.0)}
    about = {"method": "m", "classes": ("é", "b"), "settings": (Settings("x"),), "widths": (2,)}
    (saved := LinearModel(**about, **arrays)).save(tmp_path)
    opened, vectors = load_classifier(tmp_path), np.array([[3.0, 0], [0, 2]])
    assert {key: getattr(opened, key) for key in about} == about
    np.testing.assert_array_equal(opened.probabilities(vectors), saved.probabilities(vectors))


@pytest.mark.parametrize(
    "options, message",
    [
        ({}, "either --model"),
        ({"model": "absent"}, "not a saved classifier"),
        ({"model": "absent", "backbone": "siglip"}, "Leave out --backbone"),
        ({"labels": ["cat", "dog"], "support": "."}, "needs a GNN"),
        ({"labels": ["cat", "dog"], "store": "absent"}, "no store at"),
        ({"labels": ["cat", "dog"], "device": "abacus"}, "no device"),
        ({"labels": ["cat", "dog"], "weights": "a.pt"}, "--weights needs"),
        ({"labels": ["cat", "dog"], "top": 0}, "above 0"),
        ({"labels": ["cat"]}, "two or more names"),
        ({"labels": ["cat", "dog"], "backbone": "dinov2"}, "cannot read text"),
    ],
)
def test_mistakes_name_the_next_step(workdir, options, message):
    with pytest.raises(GraphshotError, match=message):
        graphshot.predict("a.mp4", **options)
