"""What a worker process does with a job, whichever executor brought it."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from graphshot.errors import GraphshotError
from graphshot.pipeline.encoder import Encoder
from graphshot.pipeline.extraction import Extraction
from graphshot.pipeline.store import Store
from graphshot.pipeline.store.weights import fetch_weights
from graphshot.pipeline.unit import Report, Unit
from graphshot.version import __version__

log = logging.getLogger(__name__)


class Worker:
    """Keeps its networks loaded from one job to the next."""

    def __init__(self, name: str, store: str, device: str, roots: Sequence[Path]) -> None:
        self._name, self._store, self.device, self._roots = name, store, device, roots
        self._encoder: Encoder | None = None

    def run(self, job: dict[str, Any], send: Report) -> bool:
        """Reports the job's progress and its end. False if the worker was at fault.

        A GPU's process must then be replaced, since most CUDA errors last as long as it does.
        """

        def report(event: Any) -> None:
            send(event | {"job": job["id"], "worker": self._name})

        report({})  # Tells the coordinator who has the job.
        try:
            store = self._open_store(job)
            with store.files.explaining_errors():
                if job["kind"] == "kg":
                    _build_graph(store, job["work"])
                else:
                    self._extract(store, Unit.from_json(job["work"]), report)
        except Exception as error:
            reason = str(error) if isinstance(error, GraphshotError) else repr(error)
            log.debug("The job failed", exc_info=error)
            report({"ended": "fault", "reason": reason, "device": self.device})
            return False
        report({"ended": "done", "device": (self._encoder or self).device})
        return True

    def _open_store(self, job: dict[str, Any]) -> Store:
        if job["version"] != __version__:
            raise GraphshotError(
                f"It runs graphshot version {__version__}, and the coordinator {job['version']}. "
                "Install one version everywhere."
            )
        store = Store.find(self._store)
        if store is None or store.id != job["store"]:
            raise GraphshotError(
                f"It cannot see the coordinator's store: {self._store} is "
                f"{'another store' if store else 'missing there'}. "
                "Start it with --store set to the same shared folder or S3 address."
            )
        return store

    def _extract(self, store: Store, unit: Unit, report: Report) -> None:
        root = Path(unit.root).resolve()
        if not any(root.is_relative_to(r) or r.is_relative_to(root) for r in self._roots):
            raise GraphshotError(f"It may not read {root}. Start it with --root {root}.")
        if not root.is_dir():
            raise GraphshotError(f"It cannot see {root}. Mount the files there at the same path.")
        encoder, precision = self._encoder, "auto" if unit.half else "float32"
        if encoder is None or (encoder.settings, encoder.precision) != (unit.settings, precision):
            encoder = self._encoder = None  # Frees the device first.
            fetch_weights(store.files, unit.settings)
            encoder = Encoder(unit.settings, device=self.device, precision=precision)
            self._encoder = encoder
        if unit.suspect:
            encoder.blank().widths()  # If the network is what crashes, no file gets the blame.
        Extraction(unit, store.files, encoder, report, self._roots).run()


def _build_graph(store: Store, request: dict[str, Any]) -> None:
    from graphshot.kg.build import GraphRequest, build_graph

    for feature_set in store.feature_sets():
        fetch_weights(store.files, feature_set.settings)
    build_graph(store, GraphRequest(**request))
