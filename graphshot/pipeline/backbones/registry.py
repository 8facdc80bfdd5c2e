"""Finding a backbone by name."""

import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path

from graphshot.errors import GraphshotError
from graphshot.pipeline.backbones import models
from graphshot.pipeline.backbones.record import Backbone
from graphshot.pipeline.backbones.timm import timm_backbone
from graphshot.pipeline.cache import file_hash

ENTRY_POINT_GROUP = "graphshot.backbones"
BUILT_IN = {m.name.replace("_", "-"): m.name for m in pkgutil.iter_modules(models.__path__)}


@cache
def get_backbone(name: str) -> Backbone:
    if name.startswith("timm:"):
        return timm_backbone(name.removeprefix("timm:"))
    if name in BUILT_IN:
        return import_module(f"{models.__name__}.{BUILT_IN[name]}").BACKBONE
    from importlib.metadata import entry_points

    plugins = entry_points(group=ENTRY_POINT_GROUP)
    if name in plugins.names:
        return plugins[name].load()
    choices = ", ".join([*BUILT_IN, *sorted(plugins.names), "timm:NAME"])
    raise GraphshotError(f"Unknown backbone {name!r}. Choose from: {choices}.")


def plug_in_code(name: str) -> list[str]:
    """The hashes of the Python files in the package that adds this backbone, if one does."""
    if name in BUILT_IN or name.startswith("timm:"):
        return []
    from importlib.metadata import entry_points

    modules = [plugin.module for plugin in entry_points(group=ENTRY_POINT_GROUP, name=name)]
    files = []
    for package in (import_module(module.partition(".")[0]) for module in modules):
        folders = map(Path, getattr(package, "__path__", []))
        files += [f for one in folders for f in one.rglob("*.py")] or [Path(package.__file__ or "")]
    return [file_hash(file) for file in sorted(files)]


def default_backbones(video: bool) -> str:
    return "xclip+siglip" if video else "siglip2+dinov2"
