"""Which workers cannot do the work. A run goes on while any other can."""

import logging
from collections import Counter

from graphshot.errors import GraphshotError

log = logging.getLogger(__name__)

STRIKES = 3


class Faults:
    def __init__(self, remote: bool) -> None:
        self._remote = remote
        self._reasons: dict[str, str] = {}
        self._deaths: Counter[str] = Counter()
        self._faults: Counter[str] = Counter()
        self._logged: set[str] = set()

    def progressed(self, worker: str) -> None:
        self._reasons.pop(worker, None)
        self._deaths.pop(worker, None)
        self._faults.pop(worker, None)

    def blame(self, worker: str, reason: str, hopeless: bool = True, chances: int = 1) -> None:
        """``hopeless`` means that it got none of its job done, which it may ``chances`` times."""
        if self._remote:
            reason = f"Worker {worker} failed. {reason}"
        self._faults[worker] += hopeless
        if hopeless and self._faults[worker] >= chances:
            self._reasons[worker] = reason

    def died(self, worker: str) -> None:
        """It died with no file in flight."""
        self._deaths[worker] += 1
        if self._deaths[worker] >= STRIKES:
            self.blame(
                worker,
                f"The worker process died {STRIKES} times in a row, and no file was to blame. "
                "Check that the machine has enough memory, and the worker's log.",
            )

    def check(self, workers: list[str]) -> None:
        """Raise if every live worker is at fault; otherwise name each faulty one once."""
        faulty = [worker for worker in workers if worker in self._reasons]
        if workers and faulty == workers:
            raise GraphshotError("\n".join(dict.fromkeys(self._reasons[w] for w in faulty)))
        for worker in set(faulty) - self._logged:
            log.warning("%s The other workers go on.", self._reasons[worker])
            self._logged.add(worker)
