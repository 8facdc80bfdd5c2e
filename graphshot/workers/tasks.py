"""The Celery task, and the heartbeat of the pool process that runs it."""

import json
import logging
import os
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import redis
from celery import shared_task
from celery.signals import worker_process_init, worker_process_shutdown

from graphshot.pipeline.unit import Event
from graphshot.version import __version__
from graphshot.workers import broker as keys
from graphshot.workers.broker import Broker, WorkerStatus
from graphshot.workers.jobs import Worker

log = logging.getLogger(__name__)

CONFIG_VARIABLE = "GRAPHSHOT_WORKER_CONFIG"
HEARTBEAT_SECONDS = 2
FAULT_PAUSE_SECONDS = 1


@dataclass(frozen=True)
class WorkerConfig:
    """Reaches the pool process through the environment, which others cannot list."""

    name: str
    broker: str
    store: str
    device: str
    roots: list[str]
    queues: list[str]


class PoolProcess:
    def __init__(self, config: WorkerConfig) -> None:
        self._config = config
        self._redis = Broker(config.broker, check=False).client
        self._worker = Worker(config.name, config.store, config.device, [*map(Path, config.roots)])
        self._job: str | None = None
        self._beating = threading.Lock()
        self._leaving = False

    def keep_beating(self) -> None:
        parent = os.getppid()
        while os.getppid() == parent:
            with suppress(redis.RedisError):
                self._beat()
            time.sleep(HEARTBEAT_SECONDS)
        self.leave()
        os._exit(1)  # Orphaned: it would look alive, and never get another job.

    def leave(self) -> None:
        with self._beating, suppress(redis.RedisError):
            self._leaving = True
            self._redis.hdel(keys.WORKERS, self._config.name)

    def run(self, job: dict[str, Any], run: str) -> None:
        def send(event: Event) -> None:
            if reason := event.get("reason"):
                log.warning("This worker failed a job. %s", reason)
            self._push(keys.events_key(run), json.dumps(event))

        self._job, sound = job["id"], True
        try:
            self._beat()  # Before the ticket goes, so that the job never looks abandoned.
            if self._redis.delete(keys.ticket_key(job["id"])):
                sound = self._worker.run(job, send)
        except keys.OUTAGES:
            log.warning("Lost Redis during a job; its coordinator will send it again")
        finally:
            self._job = None
            with suppress(redis.RedisError):
                self._beat()
        if not sound:
            time.sleep(FAULT_PAUSE_SECONDS)  # Leaves the queue to workers that can do the work.
            if self._config.device != "cpu":
                log.warning("Starting a new process for %s", self._config.device)
                os._exit(1)  # Celery replaces it.

    def _beat(self) -> None:
        config = self._config
        with self._beating:
            if not self._leaving:
                now = self._redis.time()[0]
                about = config.name, config.device, config.queues, __version__, self._job, now
                record = json.dumps(asdict(WorkerStatus(*about)))
                beat = self._redis.pipeline().hset(keys.WORKERS, config.name, record)
                beat.expire(keys.WORKERS, keys.SILENCE_SECONDS).execute()

    def _push(self, key: str, message: str) -> None:
        deadline = time.monotonic() + keys.SILENCE_SECONDS
        while True:
            try:
                self._redis.pipeline().rpush(key, message).expire(key, 600).execute()
                return
            except keys.OUTAGES:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.5)


@cache
def _this_process() -> PoolProcess:
    return PoolProcess(WorkerConfig(**json.loads(os.environ[CONFIG_VARIABLE])))


@worker_process_init.connect
def _start_heartbeat(**_: object) -> None:
    threading.Thread(target=_this_process().keep_beating, daemon=True).start()


@worker_process_shutdown.connect
def _leave(**_: object) -> None:
    _this_process().leave()


@shared_task(name=keys.TASK)
def run_job(job: dict[str, Any], run: str) -> None:
    _this_process().run(job, run)
