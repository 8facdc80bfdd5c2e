"""What a backbone knows beyond pictures: its pretraining classes, and text."""

from collections.abc import Sequence

import numpy as np

from graphshot.errors import GraphshotError
from graphshot.pipeline.atomic import replacing
from graphshot.pipeline.backbones.record import Head
from graphshot.pipeline.backbones.registry import get_backbone
from graphshot.pipeline.backbones.weights import locate_weights
from graphshot.pipeline.cache import cache_folder, cached_vectors
from graphshot.pipeline.collection import unit_length
from graphshot.pipeline.settings import UNKNOWN_BACKBONE, Settings


def pretraining_head(settings: Settings) -> Head | None:
    if settings.backbone == UNKNOWN_BACKBONE or not (read := get_backbone(settings.backbone).head):
        return None
    weights = locate_weights(settings)
    path = cache_folder("heads") / f"{weights.name}.npz"  # Spares later runs importing torch.
    if not path.exists():
        head = read(weights)
        with replacing(path) as temporary:
            np.savez(temporary, names=head.names, rows=head.rows, bias=head.bias)
    with np.load(path) as saved:
        return Head(tuple(saved["names"].tolist()), saved["rows"], saved["bias"])


def reads_text(settings: Settings) -> bool:
    known = settings.backbone != UNKNOWN_BACKBONE
    return known and get_backbone(settings.backbone).encode_text is not None


def text_vectors(settings: Settings, phrases: Sequence[str]) -> np.ndarray:
    """Unit-length vectors of the phrases, in the space of the backbone's features."""
    encode = get_backbone(settings.backbone).encode_text
    if encode is None:
        raise GraphshotError(f"{settings.backbone} cannot read text. Use xclip or siglip2.")
    weights = locate_weights(settings)
    key = f"{settings.backbone}@{weights.name}"
    return unit_length(cached_vectors(key, phrases, lambda missing: encode(weights, missing)))
