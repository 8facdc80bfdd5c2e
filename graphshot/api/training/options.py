"""What ``train`` was asked to do."""

import os
from collections.abc import Container
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, Self, get_args

from graphshot.api.stores import store_url
from graphshot.errors import GraphshotError

Method = Literal["adaptive-gcn", "gcn", "gnn", "class-mean", "ridge", "auto"]
Recipe = Literal["default", "paper"]
PATHS = ("root", "classes", "text_vectors", "senses", "labels", "out")


@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    """The arguments of ``train``. None leaves the choice to the route."""

    store: str
    features: str | None = None
    dataset: str | None = None
    root: Path | None = None
    kg: str | None = None
    few_shot: bool | None = None
    shots: int | None = None
    ways: int | None = None
    episodes: int | None = None
    method: Method | None = None
    recipe: Recipe = "default"
    graph_loss: str | None = None
    split: str | None = None
    seeds: int | None = None
    classes: Path | None = None
    text_vectors: Path | None = None
    senses: Path | None = None
    labels: Path | None = None
    unlabelled: bool = False
    device: str = "auto"
    broker: str | None = None
    out: Path | None = None

    @classmethod
    def of(cls, store: str | Path | None = None, **given: Any) -> Self:
        """From arguments as a caller passes them, with text for paths."""
        for name, kind in {"method": Method, "recipe": Recipe}.items():
            if name in given and given[name] not in (getattr(cls, name), *get_args(kind)):
                choices = ", ".join(get_args(kind))
                raise GraphshotError(f"Unknown {name} {given[name]!r}. Choose from: {choices}.")
        forms: dict[str, Any] = dict.fromkeys(PATHS, Path) | {"split": str, "dataset": str.lower}
        for name, form in forms.items():
            given[name] = form(given[name]) if given.get(name) else None
        return cls(store=store_url(store), **given)

    def given(self) -> dict[str, str]:
        """The options that were set, each with its flag as the user wrote it."""
        # The environment's broker is there for every command, and so asks nothing of this one.
        unset = {"store": self.store, "out": self.out, "broker": os.environ.get("GRAPHSHOT_BROKER")}
        flags = {
            field.name: f"--{field.name.replace('_', '-')}"
            for field in fields(self)
            if getattr(self, field.name) not in (field.default, unset.get(field.name))
        }
        return flags | ({"few_shot": "--zero-shot"} if self.few_shot is False else {})

    def allow_only(self, names: Container[str], job: str) -> None:
        """Refuse every option that ``job`` would ignore."""
        if flags := [flag for name, flag in self.given().items() if name not in names]:
            raise GraphshotError(
                f"{', '.join(flags)} would have no effect on {job}. "
                f"Leave {'them' if flags[1:] else 'it'} out, or see `graphshot train --help`."
            )

    def check_shots(self) -> None:
        if self.few_shot is False and self.shots:
            raise GraphshotError("--zero-shot takes no examples. Drop --shots, or pass --few-shot.")
