"""Finding a backbone by name."""

import pkgutil
from functools import cache
from importlib import import_module

from graphshot.errors import GraphshotError
from graphshot.pipeline.backbones import models
from graphshot.pipeline.backbones.record import Backbone
from graphshot.pipeline.backbones.timm import timm_backbone

ENTRY_POINT_GROUP = "graphshot.backbones"


@cache
def get_backbone(name: str) -> Backbone:
    if name.startswith("timm:"):
        return timm_backbone(name.removeprefix("timm:"))
    built_in = {m.name.replace("_", "-"): m.name for m in pkgutil.iter_modules(models.__path__)}
    if name in built_in:
        return import_module(f"{models.__name__}.{built_in[name]}").BACKBONE
    from importlib.metadata import entry_points

    plugins = entry_points(group=ENTRY_POINT_GROUP)
    if name in plugins.names:
        return plugins[name].load()
    choices = ", ".join([*built_in, *sorted(plugins.names), "timm:NAME"])
    raise GraphshotError(f"Unknown backbone {name!r}. Choose from: {choices}.")


def default_backbones(video: bool) -> str:
    return "xclip+siglip" if video else "siglip2+dinov2"
