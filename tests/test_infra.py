"""No container engine or scheduler runs here, so the same entry commands run natively."""

import http.server
import json
import os
import shlex
import shutil
import subprocess
import sys
import threading
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement

import graphshot
from graphshot.commands.main import main
from tests.support import CHECKOUT, media, require, wait_until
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


def stand_in(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def output_of(program, *arguments, **variables):
    found = require(shutil.which(program), f"{program} is not installed")
    return subprocess.check_output([found, *arguments], text=True, env=os.environ | variables)


@pytest.mark.parametrize("name", ["compose.yaml", "compose.serve.yaml"])
def test_compose_accepts_its_file_and_builds_the_image_once(name):
    variables = ("REDIS_PASSWORD", "DATA_DIR", "STORE_DIR", "MODEL_DIR", "GRAPHSHOT_TOKEN")
    arguments = ["-f", INFRA / name, "--profile", "cli", "config"]
    config = output_of("docker-compose", *arguments, **dict.fromkeys(variables, "/x"))
    assert sum("build" in one for one in yaml.safe_load(config)["services"].values()) == 1


def test_kubectl_builds_the_manifests_and_they_fit_kubernetes_schemas():
    from kubernetes_validate import validate

    built = [*yaml.safe_load_all(output_of("kubectl", "kustomize", INFRA / "kubernetes"))]
    served = [*yaml.safe_load_all((INFRA / "kubernetes/serve.yaml").read_text())]
    assert len(built + served) == len(MANIFESTS) - 1  # The kustomization itself.
    for manifest in built + served:
        validate(manifest, "1.33", strict=True)


def test_the_image_pins_every_dependency_within_its_range():
    lines = (INFRA / "constraints.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    for wanted in map(Requirement, project["dependencies"]):
        assert pins[wanted.name] in wanted.specifier, wanted


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux's usual torch has CUDA")
@pytest.mark.parametrize("gpu, index", [(False, True), (True, True), (False, False)])
def test_make_install_takes_the_cpu_build_where_it_should(workdir, gpu, index):
    for folder in (".venv/bin", "torch" if index else "other"):
        (workdir / folder).mkdir(parents=True)
    (workdir / "pyproject.toml").touch()
    stand_in(workdir / "nvidia-smi", f"exit {int(not gpu)}")
    python = f'if [ "$1" = -m ]; then echo "ran $*"; else exec {sys.executable} "$@"; fi'
    stand_in(workdir / ".venv/bin/python", python)
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"CPU_TORCH=http://127.0.0.1:{server.server_port}"
        path = f"{workdir}:{os.environ['PATH']}"
        said = output_of("make", "-sf", CHECKOUT / "Makefile", "install", address, PATH=path)
        server.shutdown()
    assert ("--index-url" in said) == (index and not gpu) and "--editable" in said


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
    stand_in(workdir / "srun", '[ "$2" = --cpus-per-task=32 ] && shift 2 && exec "$@"')
    with Process(
        ["bash", INFRA / "extract.sbatch", "data", "--backbone", "pixels", "--json"],
        PATH=f"{workdir}:{os.environ['PATH']}",
        GRAPHSHOT_STORE="features.zarr",
        SLURM_CPUS_PER_TASK=32,
        REDIS_ADDRESS="127.0.0.1",
        REDIS_PORT=free_port(),
    ) as job:
        assert job.popen.wait(90) == 0, job.stderr
        assert json.loads(job.stdout)["extracted"] == 12
    assert media.stored_levels(graphshot.load_features()) == expected


@pytest.mark.parametrize(
    "addresses, bound", [("203.0.113.9 10.0.0.5", True), ("203.0.113.9", False)]
)
def test_the_slurm_script_gives_the_workers_a_private_address(workdir, addresses, bound):
    """Every program is a stand-in, so nothing listens or connects."""
    stand_in(workdir / "hostname", f'[ "$1" = -I ] && echo {addresses} || echo node')
    stand_in(workdir / "getent", "echo 127.0.1.1 STREAM node")
    stand_in(workdir / "graphshot", 'echo "$GRAPHSHOT_BROKER"')
    for name in ("redis-server", "redis-cli", "srun"):
        stand_in(workdir / name, "true")
    variables = {"PATH": f"{workdir}:{os.environ['PATH']}", "GRAPHSHOT_STORE": "s", "REDIS_PORT": 1}
    with Process(["bash", INFRA / "extract.sbatch", "."], **variables) as job:
        assert (job.popen.wait(30) == 0) == bound
        assert "@10.0.0.5:1/" in job.stdout if bound else "set REDIS_ADDRESS" in job.stderr
