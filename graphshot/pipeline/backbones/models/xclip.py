"""X-CLIP (Ni et al.): CLIP adapted to video on Kinetics-400."""

from pathlib import Path
from typing import Any

import numpy as np

from graphshot.pipeline.backbones.record import IMAGENET_MEAN, IMAGENET_STD, Backbone, HubModel
from graphshot.pipeline.framing import Framing
from graphshot.pipeline.networks.hub import encode_text, load_pretrained


def _load(folder: Path) -> Any:
    return load_pretrained("XCLIPModel", folder)


def _encode_text(folder: Path, phrases: list[str]) -> np.ndarray:
    return encode_text("XCLIPModel", folder, phrases, padding="longest", max_length=77)


BACKBONE = Backbone(
    name="xclip",
    width=512,
    weights=HubModel("microsoft/xclip-base-patch32", "a2e27a78a2b5d802e894b8a1ef14f3a8ce490963"),
    load=_load,
    forward=lambda network, pixels: network.get_video_features(pixels).pooler_output,
    framing=Framing(224, short_side=224),
    mean=IMAGENET_MEAN,
    std=IMAGENET_STD,
    temporal=True,
    frames=8,
    bfloat16="products",  # Throughout, it falls to cosine 0.995.
    encode_text=_encode_text,
)
