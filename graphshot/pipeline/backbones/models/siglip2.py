"""SigLIP 2 (Tschannen et al.), pretrained on pictures and captions in many languages."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from graphshot.pipeline.backbones.models import siglip
from graphshot.pipeline.backbones.record import HubModel
from graphshot.pipeline.framing import Framing


def _encode_text(folder: Path, phrases: list[str]) -> np.ndarray:
    # It was trained on lower-case text, and its tokeniser does not see to that.
    return siglip.read_phrases(folder, [phrase.lower() for phrase in phrases])


BACKBONE = replace(
    siglip.BACKBONE,
    name="siglip2",
    weights=HubModel("google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"),
    framing=Framing(224),
    encode_text=_encode_text,
)
