"""What a store holds, and which workers are up."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from graphshot.api.stores import store_url
from graphshot.pipeline.store import FeatureSet, Store


@dataclass(frozen=True)
class Status:
    feature_sets: list[FeatureSet]
    graphs: list[str]
    unmerged_units: int
    """Unit files of an extraction that is running, or that a rerun will resume."""
    workers: list[dict[str, Any]]
    queues: dict[str, int]


def status(*, store: str | Path | None = None, broker: str | None = None) -> Status:
    workers, queues = [], {}
    if broker:
        from graphshot.workers.broker import Broker

        connected = Broker(broker)
        with connected.explaining_errors():
            workers, queues = [*map(asdict, connected.workers())], connected.queue_lengths()
    if not (found := Store.find(store_url(store))):
        return Status([], [], 0, workers, queues)
    with found.files.explaining_errors():
        return Status(found.feature_sets(), found.graphs(), found.unmerged_units(), workers, queues)
