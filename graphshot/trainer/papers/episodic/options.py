"""What a run in episodes is asked to do."""

from dataclasses import dataclass
from pathlib import Path

from graphshot.errors import GraphshotError

EPISODES = 10_000
ALPHA = 0.1
GRAPH_LOSSES = ("none", "distance", "similarity")


@dataclass(frozen=True, kw_only=True)
class EpisodeOptions:
    method: str
    """``gnn``, ``class-mean``, ``ridge``, or ``auto`` for the best on the validation classes."""
    ways: int
    shots: int
    episodes: int
    split: str | None
    paper: bool
    """Whether the GNN is Shen's, and not our default."""
    wordnet: bool
    senses: Path | None
    graph_loss: str
    seeds: int
    device: str

    def __post_init__(self) -> None:
        check_graph_loss(self.graph_loss)


def check_graph_loss(form: str) -> None:
    if form not in GRAPH_LOSSES:
        raise GraphshotError(
            f"Unknown graph loss {form!r}. Choose from: {', '.join(GRAPH_LOSSES)}."
        )
