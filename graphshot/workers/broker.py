"""Redis: its address, the Celery settings that survive faults, and the keys beside the queues."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from graphshot.errors import GraphshotError

PREFIX = "graphshot:"
WORKERS = f"{PREFIX}workers"
QUEUES = ("extract", "kg")
TASK = "graphshot.run_job"
SOCKET_SECONDS = 5
SILENCE_SECONDS = 20
"""A worker that has sent no heartbeat for this long is dead."""
OUTAGE_SECONDS = 120
OUTAGES = (redis.ConnectionError, redis.TimeoutError)


def ticket_key(job: str) -> str:
    return f"{PREFIX}ticket:{job}"


def events_key(run: str) -> str:
    return f"{PREFIX}events:{run}"


@dataclass(frozen=True)
class WorkerStatus:
    name: str
    device: str
    queues: list[str]
    version: str
    job: str | None
    seen: float


def live_workers(records: dict[str, str], now: tuple[int, int]) -> list[WorkerStatus]:
    """``now`` is Redis's own time, since the nodes' clocks may differ."""
    workers = (WorkerStatus(**json.loads(record)) for _, record in sorted(records.items()))
    return [worker for worker in workers if now[0] - worker.seen < SILENCE_SECONDS]


class Broker:
    """Only ``address``, which has no password, is ever shown."""

    def __init__(self, url: str, check: bool = True) -> None:
        try:
            parts = urlsplit(url)
            query = dict(parse_qsl(parts.query))
            if parts.scheme not in ("redis", "rediss") or not parts.hostname or "password" in query:
                raise ValueError
            if parts.scheme == "rediss":
                query.setdefault("ssl_cert_reqs", "required")  # Celery would trust any server.
            database = int(parts.path.strip("/") or 0)
            self.address = f"{parts.scheme}://{parts.hostname}:{parts.port or 6379}/{database}"
            self.url = parts._replace(query=urlencode(query)).geturl()
            self.client: Any = redis.Redis.from_url(
                self.url,
                decode_responses=True,
                socket_timeout=SOCKET_SECONDS,
                socket_connect_timeout=SOCKET_SECONDS,
                retry=Retry(NoBackoff(), 1),
            )
            self.client.connection_pool.make_connection()  # Checks the options; sends nothing.
        except TypeError:
            raise GraphshotError(
                f"Redis's client does not know an option in --broker ({', '.join(query)}). "
                "Check what follows the ?; the ssl_ options need rediss://."
            ) from None
        except ValueError:
            raise GraphshotError(
                "--broker takes redis://[:PASSWORD@]HOST:PORT/DB, or rediss://… for TLS. "
                "Percent-encode any of / ? # @ in the password."
            ) from None
        if check:
            with self.explaining_errors():
                self.client.ping()

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except redis.AuthenticationError:
            raise GraphshotError(
                f"Redis at {self.address} refused the password. "
                "Give the right one, as redis://:PASSWORD@HOST:PORT/DB."
            ) from None
        except redis.ResponseError as error:
            raise GraphshotError(
                f"Redis at {self.address} refused a command ({error}). "
                "`graphshot doctor` checks its version, memory and permissions."
            ) from None
        except redis.RedisError as error:
            raise GraphshotError(
                f"Cannot reach Redis at {self.address} ({error}). "
                "Check the --broker address, and that Redis is running."
            ) from None

    def workers(self) -> list[WorkerStatus]:
        return live_workers(self.client.hgetall(WORKERS), self.client.time())

    def queue_lengths(self) -> dict[str, int]:
        return {queue: self.client.llen(PREFIX + queue) for queue in QUEUES}

    def celery(self) -> Any:
        from celery import Celery

        app = Celery("graphshot", set_as_current=False)
        app.conf.update(
            broker_read_url=self.url,
            broker_write_url=self.url,
            accept_content=["json"],
            task_serializer="json",
            task_ignore_result=True,
            task_acks_late=True,
            task_publish_retry=False,  # The coordinator resubmits.
            worker_prefetch_multiplier=1,
            worker_pool_start_method="spawn",  # CUDA cannot be forked.
            worker_proc_alive_timeout=120,
            worker_cancel_long_running_tasks_on_connection_loss=False,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            # Remote control stays on: without it, a worker can stop consuming after an outage.
            broker_transport_options={
                "global_keyprefix": PREFIX,
                # Short, and safe: a redelivered job finds its ticket gone.
                "visibility_timeout": 10,
                "unacked_restore_interval": 1,
                "unacked_restore_throttle": 1,
                "unacked_mutex_expire": 10,
                "socket_timeout": 2 * SOCKET_SECONDS,
                "socket_connect_timeout": SOCKET_SECONDS,
                "socket_keepalive": True,
            },
        )
        return app
