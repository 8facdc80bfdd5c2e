"""The four-layer encoder of Garcia and Bruna, with weights from ``train-encoder``."""

from pathlib import Path
from typing import Any

from graphshot.pipeline.backbones.record import Backbone, Checkpoint
from graphshot.pipeline.framing import Framing


def _load(path: Path) -> Any:
    from graphshot.pipeline.networks.checkpoints import load_checkpoint
    from graphshot.pipeline.networks.conv4 import Conv4

    return load_checkpoint(Conv4(), path, "the file that `graphshot train-encoder` writes")


BACKBONE = Backbone(
    name="conv4",
    width=128,
    weights=Checkpoint(),
    load=_load,
    framing=Framing(84),
    mean=(0, 0, 0),
    std=(1, 1, 1),
)
