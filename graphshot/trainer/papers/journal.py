"""Finished results on disk, so that a long reproduction resumes."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from graphshot.pipeline.atomic import replacing


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._results: dict[str, Any] = json.loads(path.read_text()) if path.exists() else {}

    def remember(self, key: str, compute: Callable[[], Any]) -> Any:
        """The JSON value saved under ``key``, computed first if there is none."""
        if key not in self._results:
            self._results[key] = json.loads(json.dumps(compute()))
            with replacing(self.path) as temporary:
                temporary.write_text(json.dumps(self._results))
        return self._results[key]
