"""Episodes, the encoder and Shen's table, on real features and images."""

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import graphshot
from graphshot.commands.main import main
from graphshot.errors import GraphshotError
from graphshot.trainer.papers.episodic.conv4 import train_encoder
from graphshot.trainer.papers.episodic.tables import Ablation


@pytest.fixture(scope="module")
def dinov2(sample_data, tmp_path_factory):
    store = tmp_path_factory.mktemp("dinov2") / "features.zarr"
    reference = sample_data / "reference/mini-imagenet-dinov2.npz"
    graphshot.import_features(reference, store=store, dataset="mini-imagenet", backbone="dinov2")
    return store


@pytest.fixture(scope="module")
def photos(sample_data, tmp_path_factory):
    """Six images of each of eight classes, and a corrupt one."""
    root = tmp_path_factory.mktemp("photos")
    with zipfile.ZipFile(sample_data / "mini-imagenet/mini-imagenet-60.zip") as archive:
        names = sorted(name for name in archive.namelist() if name.endswith(".jpg"))
        for name in np.reshape(names, (100, 60))[::13, :6].ravel():
            file = name.rpartition("/")[2]
            (root / file[:9]).mkdir(exist_ok=True)
            (root / file[:9] / file).write_bytes(archive.read(name))
    (root / "n01532829/broken.jpg").write_bytes(b"<html>")
    return root


@pytest.fixture(scope="module")
def informed(dinov2):
    return graphshot.train(store=dinov2, kg="wordnet", episodes=1000, out=dinov2.parent / "model")


def test_the_default_gnn_beats_class_means_and_wordnet_adds_to_it(informed):
    training = informed
    means = {score.method: score.mean for score in training.results}
    assert means["class-mean"] == pytest.approx(90.7, abs=1)
    for role in ("", " (validation)"):
        assert means[f"gnn+wordnet{role}"] > means[f"gnn{role}"] > means[f"class-mean{role}"] + 0.5
    assert training.protocol["classes"] == {"training": 64, "validation": 16, "test": 20}
    assert (training.method, training.protocol["shots"]) == ("gnn+wordnet", 1)
    assert "gnn+wordnet & 93." in (training.model / "accuracy.tex").read_text()
    assert "house finch" in (training.model / "senses.csv").read_text()


def test_episodes_on_video_features_with_a_split_file(sample_data, tmp_path):
    store, split = tmp_path / "features.zarr", sample_data / "splits/ucf101-sample-1.json"
    reference = sample_data / "reference/ucf101-i3d.npz"
    graphshot.import_features(reference, store=store, dataset="ucf101", backbone="i3d")
    training = graphshot.train(store=store, method="ridge", ways=5, episodes=200, split=split)
    assert training.protocol["test_classes"] == sorted(json.loads(split.read_text())["test"])
    assert training.classifier.method == "ridge"
    assert min(score.mean for score in training.results) > 90


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ways": 21}, "21 ways need 21 test classes, but there are 20"),
        ({"ways": 5, "shots": 60}, r"'n\d+' has 60 independent"),
        ({"graph_loss": "cosine"}, "Unknown graph loss 'cosine'"),
        ({"ways": 5, "few_shot": False}, "--zero-shot cannot be used in episodes"),
        ({"method": "gnn", "kg": "a-kg"}, "--kg a-kg cannot"),
        ({"method": "ridge", "kg": "wordnet", "seeds": 2}, "--kg, --seeds would have no effect"),
        ({"ways": 5, "root": "x", "unlabelled": True}, "--root, --unlabelled would"),
    ],
)
def test_impossible_options_name_the_cause(dinov2, options, message):
    with pytest.raises(GraphshotError, match=message):
        graphshot.train(store=dinov2, **options)


def test_from_images_to_an_encoder_to_a_gnn_with_new_supports(photos, tmp_path):
    weights, store = tmp_path / "conv4.safetensors", tmp_path / "features.zarr"
    arguments = f"train-encoder --root {photos} --out {weights} --epochs 2 --ways 2 --episodes 200"
    result = CliRunner().invoke(main, [*arguments.split(), "--json"])
    assert result.exit_code == 3
    encoder = json.loads(result.stdout)
    assert [failure["path"] for failure in encoder["failed"]] == ["n01532829/broken.jpg"]

    graphshot.extract(photos, store=store, backbone="conv4", weights=weights)
    model = tmp_path / "model"
    training = graphshot.train(store=store, method="gnn", ways=2, episodes=200, out=model)
    means = {score.method: score.mean for score in training.results}
    assert means["class-mean"] == pytest.approx(encoder["results"][0]["mean"], abs=3)
    assert Image.open(io.BytesIO((model / "examples.png").read_bytes())).height > 1000

    examples = {name: next(photos.glob(f"n0{digit}*/*")) for name, digit in ("a2", "b3", "c4")}
    for name, example in examples.items():
        (tmp_path / "supports" / name).mkdir(parents=True)
        (tmp_path / "supports" / name / "1.jpg").write_bytes(example.read_bytes())
    answers = graphshot.predict(
        examples["b"], model=model, support=tmp_path / "supports", store=store
    )
    assert answers.predictions[0].labels[0].label == "b"


def test_end_to_end_training_moves_the_encoder_by_the_loss_asked_for(photos, tmp_path):
    options = {"epochs": 1, "end_to_end": True, "ways": 2, "episodes": 20}
    first = train_encoder(photos, out=tmp_path / "a.safetensors", **options)
    other = train_encoder(photos, out=tmp_path / "b.safetensors", graph_loss="none", **options)
    assert [score.method for score in first.results][:2] == ["gnn", "class-mean"]
    assert first.weights.read_bytes() != other.weights.read_bytes()
    with pytest.raises(GraphshotError, match="another run"):
        train_encoder(photos, out=first.weights, graph_loss="none", **options)


@pytest.mark.parametrize(
    "flags",
    ["--alpha 0", "--graph-loss none", "--end-to-end --graph-loss none --senses x", "--store x"],
)
def test_train_encoder_refuses_a_flag_that_it_would_ignore(flags):
    result = CliRunner().invoke(main, ["train-encoder", *flags.split()])
    assert result.exit_code and flags.split()[-2] in result.stderr


def test_the_saved_gnn_uses_what_wordnet_knows_of_its_supports(dinov2, informed):
    features, saved = (
        graphshot.load_features(store=dinov2),
        graphshot.load_classifier(informed.model),
    )
    test = features.select(features.splits == "test")
    by_class = np.argsort(test.labels, kind="stable").reshape(20, -1)
    names, nonsense = test.classes, [f"zzxqy{number:02}" for number in range(20)]

    def answers(classifier, labels):
        supported = (
            classifier.with_supports(test.vectors[rows], labels) for rows in by_class.T[:8]
        )
        return np.array(
            [one.probabilities(test.vectors[by_class[:, 8:].ravel()]) for one in supported]
        )

    truth, unaided = np.arange(20).repeat(52), answers(replace(saved, knowledge={}), names)
    assert (
        np.mean(answers(saved, names).argmax(-1) == truth)
        > np.mean(unaided.argmax(-1) == truth) + 0.01
    )
    np.testing.assert_array_equal(answers(saved, nonsense), unaided)


def test_the_table_from_stored_features_resumes(dinov2, tmp_path, monkeypatch):
    monkeypatch.setattr("graphshot.trainer.papers.episodic.pools.TUNING_EPISODES", 5)
    options = {"store": dinov2, "out": tmp_path, "episodes": 20, "steps": 2, "seeds": 1}
    tables = graphshot.reproduce_shen(**options)
    assert [table.title.count("15-way") for table in tables] == [0, 0, 1, 1, 0]
    assert "not comparable" in tables[0].protocol
    rows = {row.label: row for row in tables[0].rows}
    both, alone = rows["GNN, class + graph loss"], rows["GNN, class loss"]
    gain = rows["Gain from the graph loss"]
    assert (both.paper, gain.paper) == (49.86, 1.27)
    assert gain.ours.mean == pytest.approx(both.ours.mean - alone.ours.mean)
    assert rows["Linear baseline"].ours.mean < 40 < 80 < rows["Default GNN"].ours.mean
    assert (rows["MAML"].paper, rows["MAML"].ours) == (48.7, None)
    assert tables[-1].rows[0].ours.mean == gain.ours.mean
    assert "α = 0.9" in (tmp_path / "shen.md").read_text()
    monkeypatch.setattr(Ablation, "fit", None)
    assert graphshot.reproduce_shen(**options) == tables
