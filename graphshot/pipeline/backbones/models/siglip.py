"""SigLIP (Zhai et al.), pretrained on pictures and captions from the web."""

from pathlib import Path

import numpy as np

from graphshot.pipeline.backbones.record import Backbone, HubModel
from graphshot.pipeline.framing import Framing
from graphshot.pipeline.networks.hub import encode_text, load_pretrained


def read_phrases(folder: Path, phrases: list[str]) -> np.ndarray:
    # SigLIP reads the last position, so it needs the padding that it was trained with.
    return encode_text("SiglipModel", folder, phrases, padding="max_length", max_length=64)


BACKBONE = Backbone(
    name="siglip",
    width=768,
    weights=HubModel("google/siglip-base-patch16-224", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"),
    load=lambda folder: load_pretrained("SiglipModel", folder).vision_model,
    forward=lambda network, pixels: network(pixels).pooler_output,
    framing=Framing(224, interpolation="bicubic"),
    bfloat16=True,
    encode_text=read_phrases,
)
