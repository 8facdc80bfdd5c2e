import logging
import subprocess
import sys

import pytest
from click.testing import CliRunner

import graphshot
from graphshot.commands.main import COMMANDS, main
from graphshot.pipeline.store import Store
from tests.support import media
from tests.support.processes import run


def test_the_demo_runs_the_whole_chain(workdir):
    result = run("demo", "--json")
    for prediction in result["predictions"]:
        assert prediction["path"] == f"demo/new/{prediction['labels'][0]['label']}.mp4"
    assert len(result["predictions"]) == 6 and (workdir / result["report"]).exists()
    assert {"adaptive-gcn", "gcn", "class-mean", "ridge"} <= {
        r["method"] for r in result["graph"]["results"]
    }
    assert not (workdir / "features.zarr").exists()


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from graphshot.commands.main import main;"
        "main(['--help'], standalone_mode=False);"
        "sys.exit(sorted({'numpy', 'torch', 'zarr', 'av', 'celery'} & set(sys.modules)) or 0)"
    )
    assert b"extract" in subprocess.check_output([sys.executable, "-c", script])


@pytest.mark.parametrize("command", [*COMMANDS, "kg build"])
def test_every_command_takes_verbose(command):
    assert "--verbose" in CliRunner().invoke(main, [*command.split(), "--help"]).output


def test_a_bug_gets_one_line_and_its_traceback_on_request(monkeypatch):
    monkeypatch.setattr(graphshot, "status", lambda **_: 1 / 0)
    monkeypatch.setattr(logging.getLogger("graphshot"), "handlers", [])
    monkeypatch.setattr(logging.getLogger("graphshot"), "propagate", True)
    verbose, plain = (CliRunner().invoke(main, ["status", *flag]) for flag in (["--verbose"], []))
    [line] = plain.output.splitlines()
    assert plain.exit_code == 1 and "ZeroDivisionError" in line and "--verbose" in line
    assert verbose.exit_code == 1 and "Traceback" in verbose.output


def test_every_public_name_resolves():
    assert all(callable(getattr(graphshot, name)) for name in dir(graphshot) if name[0] != "_")


def test_a_corrupt_file_gives_exit_code_three_and_its_reason(workdir):
    media.write_shades(workdir / "v", 2)
    (workdir / "v/dark/bad.jpg").write_text("<html>")
    message = run("extract", "--root", "v", "--backbone", "pixels", exit_code=3)
    assert "dark/bad.jpg: damaged, or not an image" in message


@pytest.mark.parametrize(
    "command, exit_code, advice",
    [
        ("extract --dataset hmdb51", 1, "Serrelab/hmdb51"),
        ("extract --dataset ucf", 2, "ucf101"),
        ("extract --root v --backbone vgg", 1, "Choose from"),
        ("extract --root v --backbone i3d --weights absent.pt", 1, "Check the path"),
        ("extract --root v --backbone conv4", 1, "--weights FILE"),
        ("extract --root v --clips none", 2, "--clips"),
        ("extract --root v --clips 2 --stride 2", 1, "Leave out"),
        ("extract --root v --device tpu", 1, "--device"),
        ("train", 1, "Run `graphshot extract`"),
        ("train --store empty", 1, "Run `graphshot extract`"),
        ("export --out a.npz --store empty", 1, "Run `graphshot extract`"),
    ],
)
def test_mistakes_get_a_short_message_and_no_traceback(workdir, command, exit_code, advice):
    media.write_shades(workdir / "v", 2)
    Store.create("empty")
    message = run(*command.split(), exit_code=exit_code)
    assert advice in message and len(message.splitlines()) <= 4
