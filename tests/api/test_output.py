import errno
import json
import os
import shutil
import threading
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from graphshot.api.training.output import ALWAYS_WRITTEN, save_outcome
from graphshot.errors import GraphshotError
from graphshot.pipeline.settings import Settings
from graphshot.trainer.linear import LinearModel
from graphshot.trainer.model import load_classifier, saved_version
from graphshot.trainer.results import Outcome


def outcome(number, **files):
    """The number is in the class names, in the weights and in every other file."""
    model = LinearModel(
        method=f"run-{number}",
        classes=(f"run-{number}", "other"),
        settings=(Settings("x"),),
        widths=(2,),
        centre=np.zeros(2),
        weights=np.eye(2),
        bias=np.full(2, float(number)),
    )
    return Outcome({}, [], model.method, model, files=files | {"a.csv": model.method.encode()})


def whole_run(folder):
    model = load_classifier(folder)
    assert model.classes[0] == f"run-{model.bias[0]:.0f}"
    return model.classes[0]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


def test_a_kill_at_any_step_leaves_one_run_and_the_next_save_works(tmp_path, monkeypatch):
    folder, moments = tmp_path / "model", []
    save_outcome(outcome(1), folder)

    def copying_after(step):
        def copied(*arguments, **options):
            step(*arguments, **options)
            moments.append(shutil.copytree(folder, tmp_path / str(len(moments))))

        return copied

    with monkeypatch.context() as patch:
        for name in ("replace", "unlink", "write_bytes"):
            patch.setattr(Path, name, copying_after(getattr(Path, name)))
        save_outcome(outcome(2), folder)
    assert {whole_run(moment) for moment in moments} == {"run-1", "run-2"}
    for moment in moments:
        for name in contents(moment).keys() & {"a.csv", "report.html", "results.json"}:
            assert whole_run(moment) in (moment / name).read_text()
        save_outcome(outcome(3), moment)
        assert contents(moment).keys() == {*ALWAYS_WRITTEN, "a.csv"}


@pytest.mark.parametrize("room", range(6))
def test_a_full_disk_changes_nothing(tmp_path, monkeypatch, room):
    save_outcome(outcome(1), tmp_path)
    before, flushes = contents(tmp_path), count()

    def flush(descriptor):
        if next(flushes) >= room:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", flush)
    with pytest.raises(OSError, match="No space"):
        save_outcome(outcome(2), tmp_path)
    assert contents(tmp_path) == before


def test_a_reader_beside_two_writers_always_gets_a_whole_model(tmp_path):
    def write(numbers):
        for number in numbers:
            outcome(number).classifier.save(tmp_path)

    write([0])
    first = saved_version(tmp_path)
    writers = [threading.Thread(target=write, args=[range(n, 30, 2)]) for n in (1, 2)]
    for writer in writers:
        writer.start()
    while any(writer.is_alive() for writer in writers):
        whole_run(tmp_path)
    assert whole_run(tmp_path) in ("run-28", "run-29") and saved_version(tmp_path) != first


def test_damaged_tensors_are_noticed(tmp_path):
    outcome(1).classifier.save(tmp_path)
    tensors = tmp_path / "classifier.safetensors"
    tensors.write_bytes(tensors.read_bytes()[:-1] + b"\1")
    with pytest.raises(GraphshotError, match="damaged"):
        load_classifier(tmp_path)


@pytest.mark.parametrize("name", [*ALWAYS_WRITTEN, "a.csv"])
def test_a_file_of_the_users_is_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    with pytest.raises(GraphshotError, match="graphshot did not write it"):
        save_outcome(outcome(1), tmp_path)
    assert contents(tmp_path) == {name: b'{"mine": 1}'}


@pytest.mark.parametrize("name", ["classifier.json", "results.json", "report.html", "a.csv"])
def test_an_edited_file_is_kept_under_another_name(tmp_path, name):
    save_outcome(outcome(1), tmp_path)
    edited = (tmp_path / name).read_text().replace("run-1", "mine")
    (tmp_path / name).write_text(edited)
    save_outcome(outcome(2), tmp_path)
    assert [path.read_text() for path in tmp_path.glob("*-edited-*")] == [edited]
    assert "run-2" in (tmp_path / name).read_text()


def test_a_rerun_removes_its_old_files_unless_they_were_edited(tmp_path):
    save_outcome(outcome(1, **{"old.png": b"", "list.csv": b"1"}), tmp_path)
    (tmp_path / "list.csv").write_text("my labels")
    save_outcome(outcome(2), tmp_path)
    assert contents(tmp_path).keys() == {*ALWAYS_WRITTEN, "a.csv", "list.csv"}
    save_outcome(outcome(3, **{"list.csv": b"3"}), tmp_path)
    assert {path.read_text() for path in tmp_path.glob("list*")} == {"my labels", "3"}
    assert json.loads((tmp_path / "results.json").read_text())["method"] == "run-3"
