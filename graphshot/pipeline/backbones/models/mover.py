"""X-CLIP on a crop that follows whatever moves before a still camera."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from graphshot.pipeline.backbones.models.xclip import BACKBONE as XCLIP
from graphshot.pipeline.framing import Framing
from graphshot.pipeline.steps import STEPS, fold

WIDTH = 512


def _forward(network: Any, pixels: Any) -> Any:
    from graphshot.pipeline.networks.mover import crop_to_mover

    crops = crop_to_mover(pixels, XCLIP.framing.side)
    frames = network.visual_projection(network.vision_model(crops).pooler_output)
    return fold((frames / frames.norm(dim=1, keepdim=True)).reshape(-1, XCLIP.frames, WIDTH))


def _encode_text(folder: Path, phrases: list[str]) -> np.ndarray:
    """A phrase describes a clip's mean, and says nothing of its changes."""
    assert XCLIP.encode_text
    return np.pad(XCLIP.encode_text(folder, phrases), ((0, 0), (0, (STEPS - 1) * WIDTH)))


BACKBONE = replace(
    XCLIP,
    name="mover",
    width=STEPS * WIDTH,
    forward=_forward,
    framing=Framing(448, letterbox=True),
    exact_pixels=True,  # One level can move the crop.
    encode_text=_encode_text,
)
