from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import graphshot
from graphshot.api.estimator import FewShotClassifier
from graphshot.api.training.options import TrainOptions
from graphshot.commands.train import train
from graphshot.errors import GraphshotError
from graphshot.pipeline.lists import read_table
from tests.support import media

COLOURS = [media.RED, media.GREEN, media.BLUE, media.RED, media.GREEN]


def write_photos(counts, root="photos"):
    """Each folder holds noisy pictures of one colour."""
    random = np.random.default_rng(0)
    for (folder, count), colour in zip(counts.items(), COLOURS, strict=False):
        for number in range(count):
            picture = (random.integers(-15, 15, (8, 8, 3)) + colour).astype(np.uint8)
            media.write_image(Path(root, folder, f"{number}.png"), picture)
    graphshot.extract(root, backbone="pixels")


def write(name, text):
    Path(name).write_text(text, encoding="utf-8", newline="")
    return Path(name)


def accuracy(training):
    return {score.method: score.mean for score in training.results}


@pytest.fixture
def actions(sample_data, workdir):
    reference = sample_data / "reference/ucf101-i3d.npz"
    graphshot.import_features(reference, dataset="ucf101", backbone="i3d")
    return graphshot.load_features()


@pytest.fixture
def photos(workdir):
    write_photos({"1": 6, "2": 6, "3": 1})
    return graphshot.load_features()


def test_on_real_actions_names_and_examples_beat_either_alone(actions):
    names = accuracy(graphshot.train(method="auto", few_shot=False))
    one = accuracy(graphshot.train(method="auto", shots=1))
    assert names["auto"] > 60
    assert one["auto"] > max(one["class-mean"], one["ridge"], one["names only"]) + 3


def test_listed_classes_without_examples_are_found(actions):
    hidden = np.isin(actions.labels, ["PlayingPiano", "SkyDiving", "Archery"])
    rows = "".join(f"{path},\n" for path in actions.paths[hidden])
    training = graphshot.train(
        labels=write("labels.csv", f"path,label\n{rows}"),
        classes=write("classes.txt", "PlayingPiano\nSkyDiving\nArchery\nwalking with dog\n"),
    )
    classes = np.array(training.classifier.classes)
    assert classes.tolist() == actions.classes
    answers = classes[training.classifier.probabilities(actions.vectors).argmax(axis=1)]
    right = answers == actions.labels
    assert right[hidden].mean() > 0.7 and right[~hidden].mean() > 0.9
    assert any("cannot be estimated for 3 of the 25 classes" in note for note in training.notes)


def test_the_estimator_learns_what_train_does(actions):
    estimator = FewShotClassifier.for_features(actions)
    estimator.fit(actions.vectors, actions.labels, actions.groups).save("model")
    expected = graphshot.train().classifier.probabilities(actions.vectors)
    saved = graphshot.load_classifier("model")
    assert saved.probabilities(actions.vectors) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("method", [None, "ridge", "class-mean"])
def test_every_class_is_covered_and_the_baselines_stand_beside_it(photos, method):
    training = graphshot.train(method=method, out="model")
    assert training.method == (method or "auto")
    assert accuracy(training) == pytest.approx(
        dict.fromkeys({training.method, "class-mean", "ridge"}, 100)
    )
    assert training.protocol["test_classes"] == ["1", "2"]
    answers = graphshot.load_classifier("model").probabilities(photos.vectors).argmax(axis=1)
    assert (answers + 1).astype(str).tolist() == photos.labels.tolist()


def test_one_example_and_its_copy_give_no_estimate(workdir):
    for name, colour in (("1/a", media.RED), ("1/copy", media.RED), ("2/a", media.BLUE)):
        media.write_image(workdir / f"photos/{name}.png", media.flat(colour))
    graphshot.extract("photos", backbone="pixels")
    training = graphshot.train()
    assert training.results == [] and "cannot be estimated" in training.notes[-1]


def test_a_test_folder_is_tested_on_and_then_learned_from(workdir):
    write_photos({"train/1": 4, "train/2": 4, "unlabelled": 0, "test/1": 2, "test/2": 1})
    protocol = graphshot.train().protocol
    assert (protocol["test_files"], protocol["examples"]) == (3, 11)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"few_shot": False}, "no usable name for the classes 1, 2, 3"),
        ({"shots": 2}, "'3' has 1 files in 1 groups: 2 too few"),
        ({"method": "ridge", "unlabelled": True}, "--unlabelled would have no effect on ridge"),
        ({"seeds": 3}, "--seeds would have no effect"),
        ({"root": "a", "senses": "b"}, "--root, --senses would have no effect"),
        ({"method": "ridge", "few_shot": False}, "pass --method auto"),
        ({"recipe": "paper"}, "--recipe would have no effect"),
    ],
)
def test_what_cannot_be_done_is_explained(photos, options, message):
    with pytest.raises(GraphshotError, match=message):
        graphshot.train(**options)


def test_labelling_the_suggestions_adds_a_class_and_keeps_the_file(workdir):
    write_photos({"1": 6, "2": 6, "unlabelled/=new": 4})
    graphshot.train(unlabelled=True, out="model")
    sheet = Path("model/label-next.csv")
    paths = [row["path"] for row in read_table(sheet, ["path"])]
    assert sorted(paths) == [f"unlabelled/=new/{number}.png" for number in range(4)]
    write(sheet, sheet.read_text().replace('.png",""', '.png","\'=blue"', 2))
    for unlabelled in (True, False):
        training = graphshot.train(labels=sheet, unlabelled=unlabelled, out="model")
        assert training.classifier.classes == ("1", "2", "=blue")
    assert sheet.read_text().count('"\'=blue","",') == 2


def test_train_lists_a_wrong_label_and_its_copy_and_says_so_first(workdir):
    write_photos({"1": 12, "2": 12, "3": 12})
    Path("photos/2/stray.png").write_bytes(Path("photos/1/0.png").read_bytes())
    printed = CliRunner().invoke(train, ["--out", "model"]).stdout
    assert printed.startswith("Expect") and "Check 1 label" in printed and "Recall" in printed
    [wrong] = Path("model/check-labels.csv").read_text("utf-8-sig").splitlines()[1:]
    assert wrong.startswith('"2/stray.png","2","1",')
    copies = Path("model/duplicates.csv").read_text("utf-8-sig").splitlines()[1:]
    assert copies == ['"1/0.png","set 1"', '"2/stray.png","set 1"']


def test_the_environments_broker_is_no_flag(monkeypatch):
    options = TrainOptions(store="features.zarr", broker="redis://127.0.0.1:1")
    with pytest.raises(GraphshotError, match="--broker would have no effect on this"):
        options.allow_only((), "this")
    monkeypatch.setenv("GRAPHSHOT_BROKER", options.broker)
    assert options.given() == {}


def test_from_nothing_to_groups_to_a_classifier_that_says_when_to_stop(workdir):
    write_photos({"unlabelled/a": 20, "unlabelled/b": 20})
    start = graphshot.train(out="model")
    assert start.classifier is None and "Proposed groups" in start.report.read_text()
    rows = Path("model/proposed-groups.csv").read_text("utf-8-sig").splitlines()[1:]
    folders = {(row.split("/")[1], row.split(",")[1]) for row in rows}
    assert len(rows) == 40 and len(folders) == start.protocol["proposed_groups"]
    for each in (4, 8):
        lines = [f"unlabelled/{name}/{n}.png,{name}\n" for name in "ab" for n in range(each)]
        labels = write("labels.csv", "path,label\n" + "".join(lines))
        verdict = graphshot.train(labels=labels, out="model").verdict
    assert "of the 24 unlabelled files" in verdict
    assert "Your last 8 labels changed 0 of those answers, so more labels now do little" in verdict
