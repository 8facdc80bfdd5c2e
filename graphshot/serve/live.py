"""The model in a folder, loaded again whenever that folder gets another."""

import logging
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphshot.api.models import open_model
from graphshot.errors import GraphshotError
from graphshot.pipeline.encoder import Encoder
from graphshot.pipeline.runtime.runner import CLOSING_SECONDS
from graphshot.pipeline.store import Store
from graphshot.trainer.model import Model, saved_version

log = logging.getLogger(__name__)

POLL_SECONDS, RETRY_SECONDS = 0.5, 60


class Loaded(NamedTuple):
    model: Model
    encoder: Encoder
    version: str


class LiveModel:
    """A request reads ``current`` once and keeps it, so a reload never touches one in progress."""

    def __init__(self, folder: Path, store: Store | None, device: str, precision: str) -> None:
        self._folder, self._store, self._device, self._precision = folder, store, device, precision
        self._closing = threading.Event()
        seen = self._files()
        self.current = self._load(None)
        self.problem: str | None = None
        """Why the folder's newest model is not the one in use."""
        self._watcher = threading.Thread(target=self._watch, args=(seen,), daemon=True)
        self._watcher.start()

    def close(self) -> None:
        self._closing.set()
        self._watcher.join(CLOSING_SECONDS)

    def _watch(self, seen: object) -> None:
        tried = time.monotonic()
        while not self._closing.wait(POLL_SECONDS):
            files = self._files()
            if files == seen and not (self.problem and time.monotonic() > tried + RETRY_SECONDS):
                continue
            try:
                earlier = self.current.version
                self.current, self.problem = self._load(self.current), None
                if self.current.version != earlier:
                    log.info("Now serving the new model in %s", self._folder)
            except Exception as error:  # Whatever is wrong with the new one, the old one works.
                self.problem = str(error) if isinstance(error, GraphshotError) else repr(error)
                log.warning("Still serving the earlier model. %s", self.problem)
            seen, tried = files, time.monotonic()

    def _files(self) -> object:
        """A folder that is being copied gets its arrays after or before its description."""
        with suppress(OSError):
            arrays = {path: path.stat() for path in self._folder.glob("*.safetensors")}
            sizes = {path: (stat.st_size, stat.st_mtime_ns) for path, stat in arrays.items()}
            return saved_version(self._folder), sizes
        return None

    def _load(self, earlier: Loaded | None) -> Loaded:
        """Try the whole chain on a blank picture before any request depends on it."""
        version = saved_version(self._folder)
        model = open_model(self._folder, store=self._store, device=self._device)
        if earlier and earlier.encoder.settings == model.settings:
            encoder = earlier.encoder
        else:
            encoder = Encoder(model.settings, device=self._device, precision=self._precision)
        blank = encoder.blank(alone=True)
        with suppress(ValueError, IndexError, KeyError):
            scores, _ = model.answer(blank.vector()[None])
            if scores.shape == (1, len(model.classes)) and np.isfinite(scores).all():
                return Loaded(model, encoder, version)
        raise GraphshotError(f"The classifier in {self._folder} is damaged. Train it again.")
