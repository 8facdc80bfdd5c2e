"""What the coordinator needs from whatever runs its jobs."""

import secrets
from dataclasses import asdict
from typing import Any, Protocol

from graphshot.pipeline.store import Store
from graphshot.pipeline.unit import Event
from graphshot.version import __version__


class Executor(Protocol):
    elastic: bool
    """Whether workers may join and leave."""

    def workers(self) -> list[str]:
        """The names of the live workers, as of the last poll."""

    def submit(self, job: dict[str, Any]) -> None: ...

    def poll(self) -> list[Event]:
        """Wait briefly for news. Every job gets an ``ended`` event, even if its worker died."""

    def close(self) -> None:
        """Cancel what is left."""


def make_job(kind: str, store: Store, work: Any) -> dict[str, Any]:
    """A JSON message. ``kind`` is also the name of its queue."""
    return {
        "id": secrets.token_hex(8),
        "version": __version__,
        "store": store.id,
        "kind": kind,
        "work": asdict(work),
    }
