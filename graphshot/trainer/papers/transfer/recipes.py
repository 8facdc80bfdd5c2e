"""The settings of algorithm 1."""

from dataclasses import dataclass, replace
from typing import Literal

from graphshot.kg.adjacency import NEIGHBOURS


@dataclass(frozen=True, kw_only=True)
class TransferRecipe:
    network: Literal["kernel", "deep", "glcn"]
    epochs: int
    learning_rate: float
    triplet_weight: float
    """β. Zero leaves the triplet loss out."""
    update_every: int | None
    """n. None keeps the graph fixed."""
    update_weight: float = 1.0
    """λ."""
    neighbours: int | None = NEIGHBOURS
    """The edges that each node keeps in an updated graph. None keeps them all."""
    margin: float = 0.1
    positives: int = 2
    negatives: tuple[int, int] = (9, 14)
    """The first and last rank of the negative set. The nearest node has rank 1."""
    pretraining_weight: float = 1.0
    """A pretraining node's weight in the loss, where a training class has 1."""
    update_from_output: bool = False
    """For the deep network: take the updated graph from its last layer, not its first."""
    use_edges: bool = True
    """False leaves each node alone, which shows what the edges add."""

    def fixed(self) -> "TransferRecipe":
        """The plain GCN: no triplet loss and no update."""
        return replace(self, triplet_weight=0, update_every=None)


DEFAULT = TransferRecipe(
    network="kernel", epochs=12, learning_rate=0.35, triplet_weight=0.1, update_every=4
)
PAPER = TransferRecipe(
    network="deep", epochs=150, learning_rate=1e-3, triplet_weight=0.5, update_every=30
)


def paper_recipe(dataset: str, graphs: list[str], few_shot: bool) -> TransferRecipe:
    """With the special cases of the paper's section 5."""
    if dataset == "ucf101" and few_shot:
        return replace(PAPER, learning_rate=5e-5)
    if dataset == "hmdb51" and len(graphs) > 1:
        return replace(PAPER, update_weight=0.5)
    if dataset == "hmdb51" and graphs == ["a-kg"]:
        return replace(PAPER, update_from_output=True, triplet_weight=0)
    return PAPER
