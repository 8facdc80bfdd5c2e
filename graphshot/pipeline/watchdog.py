"""Turning a hang into a crash. Nothing else can interrupt a decoder that is stuck in C."""

import faulthandler
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache


def stall_seconds() -> float:
    """How long a decoder may go without progress."""
    return float(os.environ.get("GRAPHSHOT_STALL_SECONDS", 60))


@cache
def _sink() -> int:
    return os.open(os.devnull, os.O_WRONLY)


class Watchdog:
    """Ends the process when a watched thread stops making progress, however long its job is."""

    def __init__(self) -> None:
        self._patience = stall_seconds()
        self._deadlines: dict[int, float] = {}

    def pulse(self, patience: float = 1) -> None:
        """Watch this thread until its next pulse, or its rest."""
        self._deadlines[threading.get_ident()] = time.monotonic() + patience * self._patience

    def rest(self) -> None:
        self._deadlines.pop(threading.get_ident(), None)

    @contextmanager
    def watching(self, patience: float = 1) -> Iterator[None]:
        self.pulse(patience)
        try:
            yield
        finally:
            self.rest()

    def arm(self) -> None:
        """Call this often. The timer runs outside Python, so it fires with the GIL held too."""
        now = time.monotonic()
        deadline = min(self._deadlines.copy().values(), default=now + self._patience)
        faulthandler.dump_traceback_later(max(deadline - now, 1e-3), exit=True, file=_sink())
        if deadline < now:
            time.sleep(1)

    def disarm(self) -> None:
        faulthandler.cancel_dump_traceback_later()
