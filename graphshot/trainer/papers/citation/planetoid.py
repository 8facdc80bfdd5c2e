"""Cora, CiteSeer and PubMed, from Planetoid's raw files."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from graphshot.errors import GraphshotError
from graphshot.pipeline.pickles import read_plain_pickle
from graphshot.trainer.papers.citation.gcn import GcnRecipe

if TYPE_CHECKING:
    from torch_geometric.data import Data

SOURCE = "https://github.com/kimiyoung/planetoid"
PICKLES = ("x", "y", "tx", "ty", "allx", "ally", "graph")


@dataclass(frozen=True)
class CitationNetwork:
    title: str
    recipe: GcnRecipe
    """The paper's settings."""
    tuned: GcnRecipe | None = None
    """Ours, where the validation nodes prefer others (table 2)."""


NETWORKS = {
    "cora": CitationNetwork("Cora", GcnRecipe(centres=2)),
    "citeseer": CitationNetwork("CiteSeer", GcnRecipe(centres=10)),
    "pubmed": CitationNetwork(
        "PubMed", GcnRecipe(centres=2), GcnRecipe(centres=2, update_weight=0.6)
    ),
}


def find_planetoid(name: str, root: Path) -> Path | None:
    """The folder with the network's raw files: ``root``, or one up to three levels below it."""
    patterns = ("*/" * depth + f"ind.{name}.graph" for depth in range(4))
    return next((path.parent for pattern in patterns for path in sorted(root.glob(pattern))), None)


def read_planetoid(name: str, root: Path) -> "Data":
    """The network with its public split. Nothing is written."""
    if not (folder := find_planetoid(name, root)):
        title = NETWORKS[name].title
        raise GraphshotError(
            f"There is no {title} under {root}. Put the eight ind.{name}.* files from the data "
            f"folder of {SOURCE} in DIR or DIR/{title}/raw, and pass --root DIR."
        )
    # torch-geometric and the old files use names that torch, NumPy and SciPy have deprecated.
    with warnings.catch_warnings(action="ignore"):
        from torch_geometric.io import read_planetoid_data

        try:
            for part in PICKLES:  # torch-geometric would run whatever one names.
                read_plain_pickle(folder / f"ind.{name}.{part}")
            return read_planetoid_data(str(folder), name)
        except Exception as error:  # A damaged pickle can raise anything.
            raise GraphshotError(
                f"Cannot read the ind.{name}.* files in {folder} ({error}). "
                f"Get them again from {SOURCE}."
            ) from None
