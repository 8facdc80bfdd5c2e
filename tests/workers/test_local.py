import resource
import signal
import subprocess
import sys

import numpy as np
import pytest

import graphshot
from graphshot.errors import GraphshotError
from tests.support import media, wait_until
from tests.support.plugin import pretend_gpus
from tests.support.processes import run, start

EXTRACT = ["extract", "--root", "shades", "--backbone", "pixels", "--json"]
SLOW = {"STAND_IN_SECONDS": 0.05, "GRAPHSHOT_SAVE_SECONDS": 0.2}


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes(workdir, stop):
    expected = media.write_shades(workdir / "shades", 100)
    with start(*EXTRACT, **SLOW) as first:
        wait_until(lambda: [*workdir.glob("features.zarr/units/*/[!.]*.safetensors")])
        (child,) = first.children()
        first.popen.send_signal(stop)
        wait_until(lambda: not child.is_running() or child.status() == "zombie", seconds=10)
        if stop == signal.SIGINT:
            assert "again to resume" in first.result(exit_code=130)
    assert 0 < run(*EXTRACT)["reused"] < 100
    assert media.stored_levels(graphshot.load_features()) == expected


def test_a_long_video_resumes_in_the_middle(workdir):
    media.write_counting(workdir / "v/long.mp4", 100)
    command = ["extract", "--root", "v", "--backbone", "brightness", "--stride", 1, "--json"]
    with start(*command, **SLOW):
        wait_until(lambda: len([*workdir.glob("features.zarr/units/*/[!.]*.draft")]) > 1)
    assert 0 < run(*command)["clips"] < 100
    graphshot.export_features("out")
    assert media.frame_numbers(np.load("out/long.npy")[:, 4]) == [*range(100)]
    assert graphshot.status().unmerged_units == 0


def test_files_that_crash_or_hang_the_decoder_fail_alone(workdir):
    expected = media.write_shades(workdir / "shades", 10)
    for name in ("crash.mp4", "hang.mp4"):
        media.write_counting(workdir / "shades/dark" / name, 3)
    result = run(*EXTRACT, exit_code=3, GRAPHSHOT_STALL_SECONDS=1)
    assert [failure["path"] for failure in result["failed"]] == ["dark/crash.mp4", "dark/hang.mp4"]
    assert media.stored_levels(graphshot.load_features()) == expected


def test_slow_progress_is_not_a_hang(workdir):
    media.write_counting(workdir / "shades/a.mp4", 4)
    result = run(*EXTRACT, "--stride", 1, GRAPHSHOT_STALL_SECONDS=1, STAND_IN_SECONDS=1.2)
    assert (result["clips"], result["failed"]) == (4, [])


def test_a_crashing_network_blames_no_file(workdir):
    media.write_shades(workdir / "shades", 4)
    assert "no file was to blame" in run(*EXTRACT, exit_code=1, STAND_IN_CRASHES=1)
    assert run(*EXTRACT)["items"] == 4


def test_a_faulty_gpu_leaves_the_last_job_to_a_sound_one(workdir):
    expected = media.write_shades(workdir / "shades", 12)
    result = run(*EXTRACT, STAND_IN_FAULTY="cuda:0", **pretend_gpus(workdir, 2))
    assert result["device"] == "cuda:1"
    assert len({*(workdir / "faults.log").read_text().split()}) <= 5
    assert media.stored_levels(graphshot.load_features()) == expected


def test_a_sticky_gpu_error_gets_a_new_process(workdir):
    expected = media.write_shades(workdir / "shades", 12)
    (workdir / "poison").touch()
    assert run(*EXTRACT, **pretend_gpus(workdir, 1))["failed"] == []
    assert media.stored_levels(graphshot.load_features()) == expected


def test_a_run_stops_when_its_only_gpu_is_faulty(workdir):
    media.write_shades(workdir / "shades", 2)
    faulty = {"STAND_IN_FAULTY": "cuda:0", **pretend_gpus(workdir, 1)}
    assert "ECC error" in run(*EXTRACT, exit_code=1, **faulty)
    assert run(*EXTRACT)["extracted"] == 2


@pytest.mark.parametrize("limit", [2_000, 50_000])
def test_a_full_disk_loses_nothing(workdir, limit):
    """A limit on file size fails the unit file's write, or only the larger table's."""
    expected = media.write_shades(workdir / "shades", 100)
    run(*EXTRACT)
    for level in (200, 201):
        expected[f"{level}.png"] = level
        media.write_image(workdir / f"shades/{level}.png", media.flat(level))
    previous = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, previous[1]))
    try:
        process = start(*EXTRACT)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, previous)
    with process:
        assert "free space" in process.result(exit_code=1)
    assert len(graphshot.load_features()) == 100
    assert run(*EXTRACT)["extracted"] == (2 if limit == 2_000 else 0)
    assert media.stored_levels(graphshot.load_features()) == expected


def test_bad_weights_leave_no_trace(workdir):
    media.write_counting(workdir / "v/a.mp4", 2)
    (workdir / "bad.pt").write_text("not weights")
    with pytest.raises(GraphshotError, match=r"weights are damaged.*--weights"):
        graphshot.extract("v", backbone="i3d", weights="bad.pt")
    assert graphshot.status().feature_sets == []


def test_an_unguarded_script_works_and_planning_needs_no_torch(workdir):
    media.write_shades(workdir / "shades", 2)
    (workdir / "trainer.py").write_text(
        "import sys, graphshot\n"
        "print(graphshot.extract('shades', backbone='pixels').items, 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "trainer.py"], text=True) == "2 False\n"
