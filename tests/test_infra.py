"""No container engine or scheduler runs here, so the same entry commands run natively."""

import json
import os
import shlex

import pytest
import yaml

import graphshot
from graphshot.commands.main import main
from tests.support import CHECKOUT, media, wait_until
from tests.support.processes import PASSWORD, Process, free_port, run, start

INFRA = CHECKOUT / "infra"
SERVICES = yaml.safe_load((INFRA / "compose.yaml").read_text())["services"]
MANIFESTS = [d for path in INFRA.glob("kubernetes/*") for d in yaml.safe_load_all(path.read_text())]
CONTAINERS = {
    container["name"]: container
    for manifest in MANIFESTS
    if manifest["kind"] in ("Deployment", "Job")
    for container in manifest["spec"]["template"]["spec"]["containers"]
}


def test_redis_has_no_public_port():
    assert not any("ports" in service or "network_mode" in service for service in SERVICES.values())
    assert {m["spec"]["type"] for m in MANIFESTS if m["kind"] == "Service"} == {"ClusterIP"}


def test_the_server_needs_its_token_and_is_published_on_loopback(monkeypatch):
    service = yaml.safe_load((INFRA / "compose.serve.yaml").read_text())["services"]["serve"]
    assert service["ports"] == ["127.0.0.1:8000:8000"]
    assert CONTAINERS["serve"]["args"] == service["command"]
    monkeypatch.delenv("GRAPHSHOT_TOKEN", raising=False)
    assert "needs a token" in run(*service["command"], exit_code=1)


def test_kubernetes_runs_the_commands_of_compose():
    assert CONTAINERS["redis"]["command"] == [
        w.replace("$$", "$") for w in SERVICES["redis"]["command"]
    ]
    for name in ("worker", "kg"):
        assert CONTAINERS[name]["args"] == SERVICES[name]["command"]
    command, *arguments = CONTAINERS["extract"]["args"]
    parsed = main.get_command(None, command).make_context(command, arguments)
    assert parsed.params["dataset"] == "kinetics400"


def test_the_compose_commands_make_a_cluster(workdir):
    expected, port = media.write_shades(workdir / "data", 12), free_port()
    *shell, script = CONTAINERS["redis"]["command"]
    broker = {"GRAPHSHOT_BROKER": f"redis://:{PASSWORD}@127.0.0.1:{port}/0"}
    with Process(
        [*shell, f"{script} --bind 127.0.0.1 --port {port}"], REDISCLI_AUTH=PASSWORD
    ) as redis:
        wait_until(lambda: "Ready to accept" in redis.stdout)
        with pytest.raises(graphshot.GraphshotError, match="refused the password"):
            graphshot.status(broker=f"redis://127.0.0.1:{port}/0")
        worker = shlex.split(shlex.join(SERVICES["worker"]["command"]).replace("/data", "data"))
        with start(*worker, **broker), start(*SERVICES["kg"]["command"], **broker):
            run("extract", "--root", "data", "--backbone", "pixels", **broker)
            assert run("kg", "build", "--kg", "a-kg", "--json", **broker)["nodes"] == 2
    assert media.stored_levels(graphshot.load_features()) == expected


def test_the_slurm_script_with_a_stand_in_for_srun(workdir):
    expected = media.write_shades(workdir / "data", 12)
    (workdir / "srun").write_text('#!/bin/sh\nshift\nexec "$@"\n')
    (workdir / "srun").chmod(0o755)
    with Process(
        ["bash", INFRA / "extract.sbatch", "data", "--backbone", "pixels", "--json"],
        PATH=f"{workdir}:{os.environ['PATH']}",
        GRAPHSHOT_STORE="features.zarr",
        REDIS_ADDRESS="127.0.0.1",
        REDIS_PORT=free_port(),
    ) as job:
        assert job.popen.wait(90) == 0, job.stderr
        assert json.loads(job.stdout)["extracted"] == 12
    assert media.stored_levels(graphshot.load_features()) == expected
