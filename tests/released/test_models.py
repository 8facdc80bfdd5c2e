import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from graphshot.api.training.output import save_outcome
from graphshot.trainer.model import load_classifier
from graphshot.trainer.papers.episodic import loop
from graphshot.trainer.results import Outcome

MODELS = Path(__file__).parent / "models"
KINDS = "auto auto-gate names class-mean ridge gcn adaptive-gcn gnn gnn-paper"


@pytest.mark.parametrize("kind", KINDS.split())
def test_a_released_classifier_gives_its_answers_also_when_saved_again(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "BFLOAT16_ON_CPU", False)  # The answers were recorded in float32.
    released = load_classifier(MODELS / kind)
    released.save(tmp_path)
    described = json.loads((MODELS / kind / "classifier.json").read_text())
    with np.load(MODELS / kind / "answers.npz") as then:
        for model in (released, load_classifier(tmp_path)):
            probabilities, unsure = model.answer(then["vectors"])
            assert list(model.classes) == described["classes"]
            np.testing.assert_allclose(probabilities, then["probabilities"], atol=1e-4)
            np.testing.assert_array_equal(unsure, then["unsure"])


def test_training_replaces_a_released_folder(tmp_path):
    folder = shutil.copytree(MODELS / "auto", tmp_path / "model")
    save_outcome(Outcome({}, [], "ridge", load_classifier(MODELS / "ridge")), folder)
    assert load_classifier(folder).method == "ridge"
    assert not list(folder.glob("*edited*")) and (folder / "answers.npz").exists()
