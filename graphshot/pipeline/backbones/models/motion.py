"""Optical flow before a still camera: where things move, which way and how fast."""

from pathlib import Path
from typing import Any

from graphshot.pipeline.backbones.record import Backbone
from graphshot.pipeline.framing import Framing
from graphshot.pipeline.steps import STEPS, fold


def _load(_: Path) -> Any:
    import torch

    return torch.nn.Identity()


def _forward(_: Any, pixels: Any) -> Any:
    from graphshot.pipeline.networks.flow import describe_flow

    return fold(describe_flow(pixels))


BACKBONE = Backbone(
    name="motion",
    width=STEPS * 98,
    weights=None,
    load=_load,
    forward=_forward,
    framing=Framing(64),
    temporal=True,
    frames=32,
)
