import json

import pytest
from click.testing import CliRunner

import graphshot
from graphshot.api import doctor as module
from graphshot.api import stages
from graphshot.api.doctor import doctor
from graphshot.commands.main import main
from tests.support import media
from tests.support.processes import PASSWORD, Redis, free_port


@pytest.fixture(autouse=True)
def quick(workdir, monkeypatch):
    monkeypatch.setattr(stages, "STAGE_SECONDS", 0.05)
    monkeypatch.setattr(module, "LEAST_FREE_GB", 0)
    monkeypatch.setattr(module, "cuda_driver", lambda: None)
    media.write_shades(workdir / "shades", 4)


def problems(**options):
    findings = doctor("shades", backbone="pixels", **options)
    return [f"{one.subject}: {one.found}: {one.fix}" for one in findings if one.fix]


def test_a_sound_machine_is_timed_and_left_as_it_was(workdir):
    result = CliRunner().invoke(main, ["doctor", "--backbone", "pixels", "--device", "cpu"])
    assert result.exit_code == 0 and "Problems: none" in result.stdout
    assert "720p" in result.stdout and "% of the work" in result.stdout
    assert [path.name for path in workdir.iterdir()] == ["shades"]
    graphshot.extract("shades", backbone="pixels")
    before = {*workdir.rglob("*")}
    assert problems() == [] and {*workdir.rglob("*")} == before


def test_each_problem_has_its_fix_and_stops_no_other_check(monkeypatch):
    monkeypatch.setattr(module, "find_gpus", lambda: {"cuda:0": "Update the NVIDIA driver."})
    flags = "doctor --json --store shades/dark/000.png/store --root absent --backbone pixels"
    result = CliRunner().invoke(main, flags.split())
    faulty = [one["subject"] for one in json.loads(result.stdout)["findings"] if one["fix"]]
    assert result.exit_code == 1 and faulty == ["Devices", "Store", "Timed run"]


def test_redis_is_checked_for_eviction_and_permissions():
    with Redis() as redis:
        assert problems(broker=redis.url) == [] and redis.client.keys() == []
        redis.client.config_set("maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
        redis.client.execute_command("ACL", "SETUSER", "default", "-eval", "-publish")
        refused, evicting = problems(broker=redis.url)
    assert "refuses EVAL, PUBLISH" in refused and "noeviction" in evicting


def test_no_secret_is_shown(monkeypatch):
    def fail(*_):
        raise OSError(f"key AKIA-MADE-UP at https://me:pw@host/a?sig=s1gn, and {PASSWORD}")

    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIA-MADE-UP")
    monkeypatch.setattr(module, "_store", fail)
    found = " ".join(problems(broker=f"redis://:{PASSWORD}@127.0.0.1:{free_port()}/0"))
    assert "host/a" in found and "Cannot reach Redis at redis://127.0.0.1" in found
    assert not any(secret in found for secret in ("AKIA", "pw", "s1gn", PASSWORD))


def test_it_says_how_many_cores_a_gpu_needs():
    timing = stages.Stages("", "cuda:0", [], decoding=1 / 8, computing=1 / 500)
    assert "cuda:0 needs 63 cores" in timing.describe()[-1]
