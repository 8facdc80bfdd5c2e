"""The settings that shape ``auto``'s answers. docs/accuracy.md has an ablation for each."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Config:
    """Chosen on development data. Weights are starting points, which held-out labels adjust."""

    ridge: float = 0.5
    """Added to the scatter within classes, so it fades as examples accumulate."""
    logit_scale: float = 24
    """Discriminant scores become logits as if rows varied along this many free directions."""
    name_weight: float = 0.85
    """Of the names' logits beside examples, where there is no pile."""

    graph: Literal["adaptive", "fixed", "none"] = "adaptive"
    neighbours: int = 8
    mutual_weight: float = 2
    """What an edge gains if each end counts the other among its neighbours."""
    spreading: float = 0.8
    """The share of a file's belief that comes from its neighbours."""
    rounds: int = 12
    pile_rows_a_class: int = 50
    """A larger pile counts as this many, so that it cannot drag a class from its examples."""
    shrinkage: float = 0.35
    """Added to the trace of the covariance that the classes share, for points of length one."""
    cluster_weight: float = 22
    pile_name_weight: float = 1.2
    name_centring: float = 0.9
    """How much of a name's mean score over the pile is put down to the wording, and removed."""
    proportion_weight: float = 4
    """How strongly a class that is found to be common draws further files."""
    balancing: float = 1
    """How strongly a pile that is nearly even is pushed towards equal classes."""

    false_alarms: float = 0.04
    """The share of the known classes' files that may come back unsure."""
