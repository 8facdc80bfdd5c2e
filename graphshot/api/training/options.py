"""What ``train`` was asked to do."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from graphshot.errors import GraphshotError

Method = Literal["adaptive-gcn", "gcn", "gnn", "class-mean", "ridge", "auto"]
Recipe = Literal["default", "paper"]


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

    def check_shots(self) -> None:
        if self.few_shot is False and self.shots:
            raise GraphshotError("--zero-shot takes no examples. Drop --shots, or pass --few-shot.")
