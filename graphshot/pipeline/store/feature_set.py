"""The description of a stored feature set, which also points at its current table."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from graphshot.errors import GraphshotError
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.steps import STEPPED


@dataclass(frozen=True)
class Source:
    """Which files and settings a feature set comes from."""

    dataset: str
    root: str
    settings: tuple[Settings, ...]

    @property
    def backbone(self) -> str:
        return "+".join(settings.backbone for settings in self.settings)

    @property
    def is_int8(self) -> bool:
        return self.settings[0].precision == "int8"

    @property
    def unit_folder(self) -> str:
        """Where workers leave their results until a table takes them in."""
        return f"units/{fingerprint([self.dataset, self.root, self.settings])}"


@dataclass(frozen=True)
class FeatureSet(Source):
    name: str
    table: str
    widths: tuple[int, ...]
    items: int
    clips: int
    failed: int
    classes: int
    digest: str
    """Of the table's contents, to tell when there is nothing new to publish."""
    format: int = 1

    @property
    def has_clip_vectors(self) -> bool:
        return self.clips > self.items or any(one.backbone in STEPPED for one in self.settings)

    @property
    def seal_path(self) -> str:
        return f"sets/{self.name}/seal"

    @property
    def table_path(self) -> str:
        return f"sets/{self.name}/{self.table}"

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        settings = tuple(Settings(**settings) for settings in values["settings"])
        return replace(cls(**values), settings=settings, widths=tuple(values["widths"]))


def fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=asdict).encode()).hexdigest()[:24]


def check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]{0,199}", name) or name == "zarr.json":
        raise GraphshotError(f"{name!r} cannot be a name. Use letters, digits and . _ + - only.")
    return name


def tidy_name(text: str) -> str:
    return re.sub(r"[^\w.+-]+", "-", text).strip("-.+")[:120]
