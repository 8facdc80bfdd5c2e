"""Finished results on disk, so that a long reproduction resumes."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from graphshot.pipeline.atomic import write_file


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._results: dict[str, Any] = json.loads(path.read_text()) if path.exists() else {}

    def remember(self, key: str, compute: Callable[[], Any]) -> Any:
        """The JSON value saved under ``key``, computed first if there is none."""
        if key not in self._results:
            self._results[key] = json.loads(json.dumps(compute()))
            write_file(self.path, json.dumps(self._results).encode())
        return self._results[key]
