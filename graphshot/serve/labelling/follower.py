"""Work that follows the labels in the background."""

import logging
import threading
from collections.abc import Callable, Hashable

log = logging.getLogger(__name__)

POLL_SECONDS, CLOSING_SECONDS = 1, 10


class Follower:
    """Runs ``work`` whenever ``version()`` has changed and then stood for ``patience`` seconds.

    Changes that arrive during a run are all taken up by the next one.
    """

    def __init__(
        self, work: Callable[[], None], version: Callable[[], Hashable], patience: float = 0
    ) -> None:
        self._work, self._version, self._patience = work, version, patience
        self._wake, self._closing = threading.Event(), threading.Event()
        self._turn = threading.Lock()
        self._done: Hashable = None
        self.problem = ""

    @property
    def behind(self) -> bool:
        return self._done != self._version()

    def start(self) -> None:
        threading.Thread(target=self._follow, daemon=True).start()

    def wake(self) -> None:
        self._wake.set()

    def close(self) -> None:
        """Native code that is still running when Python exits can abort the process."""
        self._closing.set()
        self._turn.acquire(timeout=CLOSING_SECONDS)

    def catch_up(self) -> None:
        with self._turn:
            if (version := self._version()) == self._done:
                return
            try:
                self._work()
                self.problem = ""
            except Exception as error:  # Labelling goes on, whatever happens to the model.
                log.debug("Background work failed.", exc_info=True)
                self.problem = str(error) or repr(error)
            self._done = version

    def _follow(self) -> None:
        while not self._closing.is_set():
            self._wake.clear()
            seen = self._version()
            if self.behind and not self._closing.wait(self._patience):
                if not self._patience or seen == self._version():
                    self.catch_up()
            else:
                self._wake.wait(POLL_SECONDS)
