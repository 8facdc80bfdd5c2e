"""Weights by identity: a file's SHA-256, or a hub model's commit."""

import os
import shutil
from pathlib import Path

from graphshot.errors import GraphshotError
from graphshot.pipeline.atomic import replacing
from graphshot.pipeline.backbones.record import Backbone, Checkpoint, HubModel
from graphshot.pipeline.backbones.registry import get_backbone
from graphshot.pipeline.cache import cache_folder, download, file_hash, hub_snapshot
from graphshot.pipeline.settings import Settings


def cached_weights(digest: str) -> Path:
    return cache_folder("weights") / Path(digest).name


def keep_weights(path: Path) -> str:
    """Copy a file into the cache, where later commands find it by the hash returned."""
    try:
        digest = file_hash(path)
    except OSError as error:
        raise GraphshotError(
            f"Cannot read weights {path}: {error.strerror}. Check the path."
        ) from None
    if not cached_weights(digest).exists():
        with replacing(cached_weights(digest)) as temporary:
            shutil.copyfile(path, temporary)
    return digest


def identify_weights(backbone: Backbone, given: Path | None = None) -> str:
    """The identity of the given checkpoint, or of the backbone's usual weights."""
    match backbone.weights:
        case Checkpoint() as checkpoint:
            return keep_weights(given or _usual_checkpoint(backbone.name, checkpoint))
        case HubModel(commit=commit):
            return commit
        case None:
            return ""


def locate_quantised(settings: Settings) -> Path:
    if not (path := cached_weights(settings.calibration)).is_file():
        raise GraphshotError(
            f"This machine lacks the int8 {settings.backbone} that made these features. "
            "Pass the store that holds them with --store."
        )
    return path


def locate_weights(settings: Settings) -> Path:
    """The file or folder with exactly the weights that these settings name."""
    backbone = get_backbone(settings.backbone)
    match backbone.weights:
        case HubModel(repo=repo, commit=commit):
            return hub_snapshot(repo, settings.weights or commit)
        case None:
            return Path()
    if settings.weights and cached_weights(settings.weights).exists():
        return cached_weights(settings.weights)
    digest = identify_weights(backbone)
    if settings.weights not in ("", digest):
        raise GraphshotError(
            f"These features came from other {backbone.name} weights (SHA-256 "
            f"{settings.weights[:12]}…). Pass that file to `extract` or `predict` with --weights."
        )
    return cached_weights(digest)


def _usual_checkpoint(name: str, checkpoint: Checkpoint) -> Path:
    if checkpoint.variable and (path := os.environ.get(checkpoint.variable)):
        return Path(path)
    advice = "--weights FILE" + (f" or {checkpoint.variable}" if checkpoint.variable else "")
    if checkpoint.url is None:
        raise GraphshotError(f"{name} has no public weights. Give yours with {advice}.")
    try:
        return download(checkpoint.url, checkpoint.checksum)
    except GraphshotError as error:
        raise GraphshotError(f"{error} Or fetch it yourself, and give it with {advice}.") from None
