"""Serving from one machine: a Celery worker for each device, with one pool process each."""

import json
import logging
import multiprocessing
import os
import secrets
import signal
import socket
import threading
from collections.abc import Sequence
from dataclasses import asdict

from graphshot.errors import GraphshotError
from graphshot.workers.broker import Broker
from graphshot.workers.tasks import CONFIG_VARIABLE, WorkerConfig

log = logging.getLogger(__name__)


def serve(
    broker: Broker, store: str, devices: Sequence[str], roots: list[str], queues: list[str]
) -> None:
    """Run until SIGTERM or Ctrl-C."""
    node = f"{socket.gethostname()}-{secrets.token_hex(2)}"
    configs = [WorkerConfig(f"{node}/{d}", broker.url, store, d, roots, queues) for d in devices]
    for config in configs:
        log.info("Worker %s serves %s from %s", config.name, ", ".join(queues), broker.address)
    if len(configs) == 1:
        _serve_device(configs[0])
        return
    spawn = multiprocessing.get_context("spawn")
    processes = [spawn.Process(target=_serve_as_child, args=(config,)) for config in configs]
    for process in processes:
        process.start()

    def stop(*_: object) -> None:
        for process in processes:
            process.terminate()

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    for process in processes:
        process.join()
    if any(process.exitcode for process in processes):
        raise GraphshotError("A device's worker stopped with an error. See the log above.")


def _serve_as_child(config: WorkerConfig) -> None:
    def stop_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=stop_with_parent, daemon=True).start()
    _serve_device(config)


def _serve_device(config: WorkerConfig) -> None:
    os.environ[CONFIG_VARIABLE] = json.dumps(asdict(config))
    os.environ.setdefault("C_FORCE_ROOT", "1")  # Celery's worry about root is pickle, which is off.
    app = Broker(config.broker, check=False).celery()
    app.conf.include = ["graphshot.workers.tasks"]
    app.set_current()
    app.Worker(
        hostname=f"graphshot@{config.name}",
        queues=config.queues,
        concurrency=1,
        loglevel="WARNING",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
