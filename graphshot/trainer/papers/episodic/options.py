"""What a run in episodes is asked to do."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from graphshot.errors import GraphshotError
from graphshot.trainer.papers.episodic.baselines import BASELINES

EPISODES = 10_000
ALPHA = 0.1
GRAPH_LOSSES = ("none", "distance", "similarity")


@dataclass(frozen=True, kw_only=True)
class EpisodeOptions:
    """Named as the arguments of ``train`` are. ``settled`` fills in those that are empty."""

    method: str = ""
    recipe: str = "default"
    few_shot: bool = True
    ways: int = 5
    shots: int = 0
    episodes: int = EPISODES
    split: str | None = None
    kg: str = ""
    senses: Path | None = None
    graph_loss: str = ""
    seeds: int = 1
    device: str = "auto"

    @property
    def paper(self) -> bool:
        return self.recipe == "paper"

    def settled(self) -> Self:
        unusable = {
            "--zero-shot": not self.few_shot,
            f"--kg {self.kg}": self.kg not in ("", "wordnet"),
            f"--method {self.method}": self.method not in ("", "auto", "gnn", *BASELINES),
        }
        if given := [flag for flag, present in unusable.items() if present]:
            raise GraphshotError(
                f"{', '.join(given)} cannot be used in episodes (--ways, --episodes, --graph-loss, "
                "--method gnn or --kg wordnet). Leave out one or the other."
            )
        kg = "wordnet" if self.senses or self.graph_loss not in ("", "none") else self.kg
        method = self.method or ("gnn" if kg or self.graph_loss or self.paper else "auto")
        form = self.graph_loss or ("none" if not kg else "distance" if self.paper else "similarity")
        check_graph_loss(form)
        shots = self.shots or (1 if method == "gnn" else 5)
        return replace(self, kg=kg, method=method, graph_loss=form, shots=shots)


def check_graph_loss(form: str) -> None:
    if form not in GRAPH_LOSSES:
        raise GraphshotError(
            f"Unknown graph loss {form!r}. Choose from: {', '.join(GRAPH_LOSSES)}."
        )
