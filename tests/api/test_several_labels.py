import csv
import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import graphshot
from graphshot.errors import GraphshotError
from tests.support import media
from tests.support.server import serving

CHANNELS = ("red", "green", "blue")


def picture(path, lit, seed):
    noise = np.random.default_rng(seed).integers(0, 60, (16, 16, 3))
    pixels = (30 + 160 * np.array(lit) + noise).astype(np.uint8)
    pixels[:4] = 255  # Or black and white would differ only in length.
    media.write_image(Path(path), pixels)
    return pixels


def bits(number):
    return [number >> place & 1 for place in range(3)]


def lit(number):
    return [name for name, bit in zip(CHANNELS, bits(number), strict=True) if bit]


def extract_lights(backbone):
    """Every combination of three lights, of which the first 48 pictures are labelled."""
    for number in range(64):
        picture(f"photos/{number}.png", bits(number), number)
    graphshot.extract("photos", backbone=backbone, precision="float32")
    rows = "".join(f"{number}.png,{';'.join(lit(number)) or '!'}\n" for number in range(48))
    Path("labels.csv").write_text(f"path,label\n{rows}")


def test_several_labels_go_from_a_table_to_sorted_folders(workdir):
    extract_lights("pixels")
    training = graphshot.train(labels="labels.csv", out="model")
    assert [score.method for score in training.results] == ["auto", "ridge"]
    assert training.results[0].mean > 95
    assert {(one.label, one.files) for one in training.per_class} == {(c, 24) for c in CHANNELS}
    assert "Mean average precision" in training.report.read_text()
    with pytest.raises(GraphshotError, match="--shots"):
        graphshot.train(labels="labels.csv", shots=2)

    for number in range(8):
        picture(f"new/{number}.png", bits(number), 100 + number)
    answers = graphshot.predict("new", model="model", top=1, sort_into="sorted")
    assert [set(one.present) for one in answers.predictions] == [{*lit(n)} for n in range(8)]
    none, white = answers.predictions[0], answers.predictions[7]
    assert (none.answer, sorted(white.answer.split(";"))) == ("none", sorted(CHANNELS))
    assert sum(label.score for label in white.labels) > 2
    assert sorted(path.stem for path in Path("sorted/red").iterdir()) == [*"1357"]
    assert len({line.count(b",") for line in answers.to_csv().splitlines()}) == 1
    every = graphshot.predict("new/0.png", model="model", threshold=0).predictions[0]
    assert (len(every.present), every.segments) == (3, [])

    # The list to label keeps the labels so far, so that it can replace the table.
    again = graphshot.train(labels="model/label-next.csv")
    assert again.protocol["examples"] == 48


def test_every_way_to_predict_gives_the_same_independent_scores(workdir):
    extract_lights("small")
    model = graphshot.train(labels="labels.csv", out="model").model
    pixels = picture("new.png", (1, 1, 0), 99)
    expected = graphshot.predict("new.png", model=model, precision="float32").predictions[0]
    scores = {label.label: label.score for label in expected.labels}
    own = graphshot.Predictor(model, precision="float32").predict([pixels])[0]
    with serving(model, "--precision", "float32") as (client, _):
        reply = client.post("/predict", files={"file": Path("new.png").read_bytes()}).json()
    session = onnxruntime.InferenceSession(graphshot.export_model(model, "model.onnx"))
    about = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    exported = session.run(None, {"pictures": pixels[None]})[0][0]
    assert own.present == reply["predictions"][0]["present"] == expected.present
    assert exported == pytest.approx([scores[name] for name in about["classes"]], abs=0.01)
    assert {*np.array(about["classes"])[exported >= about["thresholds"]]} == {*expected.present}


def test_one_class_ranks_the_pile_and_a_rows_score_is_its_threshold(workdir):
    for number in range(3):
        picture(f"photos/red/{number}.png", (1, 0, 0), 100 + number)
    graphshot.extract("photos", backbone="pixels")
    with pytest.raises(GraphshotError, match="nothing to tell red from"):
        graphshot.train()
    for number in range(64):
        picture(f"photos/unlabelled/{number}.png", bits(number), number)
    training = graphshot.train(out="model")
    _, *rows = csv.reader(Path("model/ranked.csv").read_text().splitlines())
    assert len(rows) == 64
    assert all(int(Path(row[0]).stem) % 8 == 1 for row in rows[:8])
    assert min(float(rows[7][2]), float(rows[7][3])) > 0.7
    assert "of the 64 unlabelled files show red" in training.verdict
    answers = graphshot.predict("photos/unlabelled", model="model", threshold=float(rows[7][1]))
    kept = {Path(one.path).name for one in answers.predictions if one.present}
    assert kept == {Path(row[0]).name for row in rows[:8]}

    checked = (f"unlabelled/{n}.png,{'red' if n % 8 == 1 else '!'},{n}\n" for n in range(40))
    Path("labels.csv").write_text("".join(["path,label,group\n", *checked]))
    assert graphshot.train(labels="labels.csv").per_class[0].files == 8
