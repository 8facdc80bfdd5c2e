"""The ResNet-50 I3D of pytorchvideo, pretrained on Kinetics-400."""

from pathlib import Path
from typing import Any

from graphshot.pipeline.backbones.record import Backbone, Checkpoint, Head
from graphshot.pipeline.framing import Framing


def _load(path: Path) -> Any:
    from pytorchvideo.models.hub import i3d_r50

    from graphshot.pipeline.networks.checkpoints import load_checkpoint

    return load_checkpoint(i3d_r50(), path, "pytorchvideo's I3D_8x8_R50.pyth")


def _forward(network: Any, pixels: Any) -> Any:
    *body, head = network.blocks
    pixels = pixels.transpose(1, 2)
    for block in body:
        pixels = block(pixels)
    return head.pool(pixels).mean(dim=(2, 3, 4))


def _head(path: Path) -> Head:
    from graphshot.pipeline.backbones.kinetics import kinetics_head

    return kinetics_head(_load(path).blocks[-1].proj)


BACKBONE = Backbone(
    name="i3d-r50",
    width=2048,
    weights=Checkpoint(
        url="https://dl.fbaipublicfiles.com/pytorchvideo/model_zoo/kinetics/I3D_8x8_R50.pyth"
    ),
    load=_load,
    forward=_forward,
    framing=Framing(256, short_side=256),
    mean=(0.45, 0.45, 0.45),
    std=(0.225, 0.225, 0.225),
    temporal=True,
    frames=8,
    fps=30,
    head=_head,
)
