"""The examples in the docs run as they are printed."""

import re
import shlex
import shutil
import subprocess
import sys
from types import ModuleType

import pytest
from PIL import Image

import graphshot
from graphshot.commands.main import main
from graphshot.pipeline.video.scenes import draw_clip
from tests.support import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


RELEASED = "0b97fee"


def blocks(page, language):
    """A page's examples, and then those of the release that it no longer shows."""
    command = ["git", "show", f"{RELEASED}:{page.relative_to(CHECKOUT)}"]
    released = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True).stdout
    found = re.findall(rf"```{language}\n(.*?)```", page.read_text() + released, re.DOTALL)
    return list(dict.fromkeys(found))


def run_python(page, **names):
    module = ModuleType("example")
    vars(module).update(names)
    for block in blocks(CHECKOUT / "docs" / page, "python"):
        exec(block, vars(module))
    return module


def test_the_main_job_in_python(workdir):
    for scene in ("fireworks", "sunset"):
        for seed in range(3):
            draw_clip(scene, seed, workdir / "my-clips" / scene / f"{seed}.mp4")
    draw_clip("sunset", 9, workdir / "new-clips/a.mp4")
    assert run_python("python.md").prediction.labels[0].label == "sunset"
    assert run_python("own-folder.md").scores.mean() == 1
    assert graphshot.load_classifier("my-other-model").classes == ("fireworks", "sunset")
    assert run_python("learner.md").probabilities.argmax(axis=1).tolist() == [0, 0, 0, 1, 1, 1]
    assert run_python("predict.md").prediction.answer == "sunset"
    assert run_python("labelling.md").match.path.endswith(".mp4")


def test_the_onnx_example(workdir):
    from tests.support import media

    media.write_shades(workdir / "shades", 4)
    for number, path in enumerate(sorted((workdir / "shades").rglob("*.*"))):
        (folder := workdir / "sorted" / ("dark", "light")[number // 2]).mkdir(0o777, True, True)
        Image.open(path).convert("RGB").save(folder / f"{number}.jpg")
    shutil.copy(workdir / "sorted/dark/0.jpg", "a.jpg")
    graphshot.extract("sorted", backbone="dinov2")
    graphshot.train(out="my-model")
    subprocess.run(
        ["graphshot", "export", "--model", "my-model", "--out", "my-model.onnx"], check=True
    )
    expected = graphshot.Predictor("my-model", precision="float32").predict("a.jpg")[0].labels[0]
    assert run_python("serving.md").probabilities.max() == pytest.approx(expected.score, abs=0.02)


def test_the_wordnet_example():
    assert run_python("wordnet.md").distances[1, 2] < run_python("wordnet.md").distances[0, 1]


def test_the_experiment_example(workdir, sample_data):
    reference = sample_data / "reference/ucf101-i3d.npz"
    graphshot.import_features(reference, dataset="ucf101", backbone="i3d")
    example = run_python("adaptive-gcn.md")
    assert example.run.tally(example.run.learner.fit(example.dense)).accuracy > 0.3


def test_the_node_example():
    import torch

    classes, nodes = torch.arange(40) % 2, torch.arange(38)
    example = run_python(
        "citation-networks.md",
        features=torch.eye(2)[classes],
        edges=torch.stack([nodes, nodes + 2]),
        labels=torch.where(torch.arange(40) < 20, classes, -1),
    )
    assert example.result.predictions.tolist() == classes.tolist()


def test_the_backbone_of_another_package(workdir, monkeypatch):
    import torch
    import torchvision

    from tests.support import media

    (workdir / "my_backbone.py").write_text(blocks(CHECKOUT / "docs/backbones.md", "python")[0])
    (about := workdir / "mine-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[graphshot.backbones]\nresnet = my_backbone:RESNET\n")
    monkeypatch.setattr(sys, "path", [*sys.path, str(workdir)])
    torch.save(torchvision.models.resnet18().state_dict(), "resnet.pt")
    media.write_shades(workdir / "shades", 2)
    graphshot.extract("shades", backbone="resnet", weights="resnet.pt")
    assert graphshot.load_features().vectors.shape == (2, 512)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    for block in blocks(page, "(?:console|sh|bash)"):
        for line in re.findall(r"^graphshot (.*)", block.replace("\\\n", " "), re.MULTILINE):
            command, arguments = main, shlex.split(line, comments=True)
            while hasattr(command, "get_command"):
                command = command.get_command(None, arguments.pop(0))
            command.make_parser(command.context_class(command)).parse_args(arguments)
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
