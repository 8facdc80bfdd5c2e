import pytest
import torch

from graphshot.errors import GraphshotError
from graphshot.trainer.papers.episodic import loop, pretraining
from graphshot.trainer.papers.episodic.loop import ResumeFile


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    images = torch.randint(256, (8, 84, 84, 3), dtype=torch.uint8)
    labels = torch.arange(8) % 2
    unbroken = pretraining.pretrain(images, labels, 4, "cpu")

    calls, augment = [], pretraining.augment

    def interrupted_once(*arguments):
        calls.append(None)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return augment(*arguments)

    monkeypatch.setattr(pretraining, "augment", interrupted_once)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    checkpoint = ResumeFile(tmp_path / "checkpoint.pt", "run")
    with pytest.raises(KeyboardInterrupt):
        pretraining.pretrain(images, labels, 4, "cpu", checkpoint)
    resumed = pretraining.pretrain(images, labels, 4, "cpu", checkpoint)
    assert len(calls) == 5
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)


def test_a_foreign_or_damaged_checkpoint_is_refused(tmp_path):
    path, model = tmp_path / "checkpoint.pt", torch.nn.Linear(1, 1)
    ResumeFile(path, "3 epochs").save([model], 1)
    with pytest.raises(GraphshotError, match=r"another run \(3 epochs\)"):
        ResumeFile(path, "4 epochs").restore([model])
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(GraphshotError, match="damaged"):
        ResumeFile(path, "3 epochs").restore([model])
