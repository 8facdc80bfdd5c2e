"""Weights travel from one machine to another through the store, by hash."""

import hashlib
import re
from collections.abc import Iterable

from graphshot.errors import GraphshotError
from graphshot.pipeline.atomic import replacing
from graphshot.pipeline.backbones.weights import cached_weights
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.store.files import Files


def share_weights(files: Files, settings: Iterable[Settings]) -> None:
    for digest in _digests(settings) - set(files.names("weights")):
        if cached_weights(digest).exists():
            files.write(f"weights/{digest}", cached_weights(digest).read_bytes())


def fetch_weights(files: Files, settings: Iterable[Settings]) -> None:
    """Copy into the cache the files that it lacks and the store has."""
    for digest in _digests(settings):
        if not cached_weights(digest).exists() and (data := files.read(f"weights/{digest}")):
            if hashlib.sha256(data).hexdigest() != digest:
                raise GraphshotError(
                    f"{files.url}/weights/{digest} is damaged. Delete it and rerun."
                )
            with replacing(cached_weights(digest)) as temporary:
                temporary.write_bytes(data)


def _digests(settings: Iterable[Settings]) -> set[str]:
    names = (name for one in settings for name in (one.weights, one.calibration))
    return {name for name in names if re.fullmatch("[0-9a-f]{64}", name)}
