"""Cora, CiteSeer and PubMed, from Planetoid's raw files."""

import pickle
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphshot.errors import GraphshotError
from graphshot.trainer.papers.citation.gcn import GcnRecipe

if TYPE_CHECKING:
    from torch_geometric.data import Data

SOURCE = "https://github.com/kimiyoung/planetoid"
PICKLES = ("x", "y", "tx", "ty", "allx", "ally", "graph")
DATA_TYPES = {
    ("__builtin__", "list"),
    ("builtins", "list"),
    ("collections", "defaultdict"),
    ("numpy", "dtype"),
    ("numpy", "ndarray"),
    ("numpy.core.multiarray", "_reconstruct"),
    ("numpy._core.multiarray", "_reconstruct"),
    ("scipy.sparse.csr", "csr_matrix"),
    ("scipy.sparse._csr", "csr_matrix"),
}


@dataclass(frozen=True)
class Network:
    title: str
    recipe: GcnRecipe
    """The paper's settings."""
    tuned: GcnRecipe | None = None
    """Ours, where the validation nodes prefer others (table 2)."""


NETWORKS = {
    "cora": Network("Cora", GcnRecipe(centres=2)),
    "citeseer": Network("CiteSeer", GcnRecipe(centres=10)),
    "pubmed": Network("PubMed", GcnRecipe(centres=2), GcnRecipe(centres=2, update_weight=0.6)),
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
            for part in PICKLES:
                with (folder / f"ind.{name}.{part}").open("rb") as file:
                    _DataOnly(file, encoding="latin1").load()
            return read_planetoid_data(str(folder), name)
        except Exception as error:  # A damaged pickle can raise anything.
            raise GraphshotError(
                f"Cannot read the ind.{name}.* files in {folder} ({error}). "
                f"Get them again from {SOURCE}."
            ) from None


class _DataOnly(pickle.Unpickler):
    """torch-geometric would run whatever a pickle names, so each must pass this reader first."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in DATA_TYPES:
            raise pickle.UnpicklingError(f"one names {module}.{name}, which is not plain data")
        return super().find_class(module, name)
