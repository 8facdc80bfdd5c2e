"""The Celery executor. Jobs go out through a queue, and events come back through a Redis list.

A job is waiting while its ticket exists, and running while a live worker's heartbeat names it.
"""

import json
import logging
import secrets
import time
from contextlib import suppress
from typing import Any

import redis
from kombu.exceptions import OperationalError

from graphshot.pipeline.unit import Event
from graphshot.workers import broker as keys
from graphshot.workers.broker import Broker, WorkerStatus, live_workers, ticket_key

log = logging.getLogger(__name__)

TICKET_SECONDS = 30  # Renewed at each poll, so a killed coordinator's jobs lapse.
POLL_SECONDS = 0.1
STUCK_SECONDS = 45


class CeleryExecutor:
    elastic = True

    def __init__(self, broker: Broker, queue: str) -> None:
        self._broker, self._queue, self._app = broker, queue, broker.celery()
        self._run = secrets.token_hex(8)
        self._owners: dict[str, str] = {}
        self._unsent: list[Event] = []
        self._workers: list[str] = []
        self._reached = self._flowing = time.monotonic()
        self._notice = ""

    def workers(self) -> list[str]:
        return self._workers

    def submit(self, job: dict[str, Any]) -> None:
        with self._broker.explaining_errors():
            try:
                self._broker.client.set(ticket_key(job["id"]), 1, ex=TICKET_SECONDS)
                self._app.send_task(keys.TASK, [job, self._run], queue=self._queue)
                self._owners[job["id"]] = ""
            except (*keys.OUTAGES, OperationalError):
                self._unsent.append({"job": job["id"], "ended": "lost"})

    def poll(self) -> list[Event]:
        time.sleep(POLL_SECONDS)
        with self._broker.explaining_errors():
            try:
                events = self._read_state()
            except keys.OUTAGES:
                if time.monotonic() > self._reached + keys.OUTAGE_SECONDS:
                    raise
                self._workers = []
                self._say(f"Lost Redis at {self._broker.address}; waiting for it to come back.")
                return []
        self._reached = time.monotonic()
        events, self._unsent = self._unsent + events, []
        return events

    def close(self) -> None:
        with suppress(redis.RedisError):
            tickets = map(ticket_key, self._owners)
            self._broker.client.delete(keys.events_key(self._run), self._marker, *tickets)
        self._app.close()

    @property
    def _marker(self) -> str:
        """A key whose absence shows that Redis restarted empty."""
        return ticket_key(self._run)

    def _read_state(self) -> list[Event]:
        jobs = list(self._owners)
        snapshot = self._broker.client.pipeline(transaction=True)
        snapshot.lrange(keys.events_key(self._run), 0, -1).delete(keys.events_key(self._run))
        snapshot.hgetall(keys.WORKERS).time().exists(self._marker).set(self._marker, 1, ex=3600)
        for job in jobs:
            snapshot.expire(ticket_key(job), TICKET_SECONDS)
        messages, _, records, now, remembered, _, *waiting = snapshot.execute()

        events: list[Event] = [json.loads(message) for message in messages]
        workers = [w for w in live_workers(records, now) if self._queue in w.queues]
        held = {worker.job: worker.name for worker in workers}
        ended = {event["job"] for event in events if "ended" in event}
        for event in events:
            if event["job"] in self._owners:
                self._owners[event["job"]] = event["worker"]
        stuck = self._is_stuck(workers, any(waiting), bool(events))
        for job, is_waiting in zip(jobs, waiting, strict=True):
            if job in ended:
                del self._owners[job]
            elif stuck if is_waiting else job not in held:
                owner = self._owners.pop(job)
                fate = "died" if remembered and owner else "lost"
                events.append({"job": job, "worker": owner, "ended": fate})
                self._broker.client.delete(ticket_key(job))
        self._workers = [worker.name for worker in workers]
        if workers:
            self._notice = ""
        elif remembered or not jobs:
            self._say(
                f"Waiting for a worker on the {self._queue} queue. Start one with: "
                f"graphshot worker --broker {self._broker.address} --store STORE --root DIR"
            )
        return events

    def _is_stuck(self, workers: list[WorkerStatus], waiting: bool, news: bool) -> bool:
        """Whether idle workers have long ignored waiting jobs, as if those were lost."""
        if news or not waiting or all(worker.job for worker in workers):
            self._flowing = time.monotonic()
        if time.monotonic() < self._flowing + STUCK_SECONDS:
            return False
        log.warning("The queue is not draining; sending its jobs again. Check the workers' logs.")
        self._flowing = time.monotonic()
        return True

    def _say(self, notice: str) -> None:
        if notice != self._notice:
            log.warning(notice)
        self._notice = notice
