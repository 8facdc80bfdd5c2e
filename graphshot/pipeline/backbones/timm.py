"""Any image model of timm, as ``timm:NAME``."""

import json
from pathlib import Path
from typing import Any

from graphshot.pipeline.backbones.record import Backbone, HubModel
from graphshot.pipeline.cache import hub_snapshot
from graphshot.pipeline.framing import Framing


def timm_backbone(name: str) -> Backbone:
    folder = hub_snapshot(f"timm/{name}")
    config = json.loads((folder / "config.json").read_text())["pretrained_cfg"]
    side = config["input_size"][-1]
    squeezed = config.get("crop_mode") == "squash"
    short_side = None if squeezed else max(side, int(side / config.get("crop_pct", 0.875)))
    return Backbone(
        name=f"timm:{name}",
        width=None,
        weights=HubModel(f"timm/{name}", commit=folder.name),
        load=_load,
        framing=Framing(side, short_side, config.get("interpolation", "bicubic")),
        mean=tuple(config["mean"]),
        std=tuple(config["std"]),
    )


def _load(folder: Path) -> Any:
    import timm

    return timm.create_model(f"local-dir:{folder}", pretrained=True, num_classes=0)
