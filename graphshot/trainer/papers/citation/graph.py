"""All that a method may see of a graph. The test nodes' labels are no part of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from graphshot.kg.adjacency import normalise


@dataclass(frozen=True)
class Labelled:
    """Node numbers, and for each the index of its class."""

    nodes: np.ndarray
    labels: np.ndarray


@dataclass(frozen=True)
class NodeGraph:
    features: scipy.sparse.csr_array
    """Of shape (nodes, width)."""
    edges: scipy.sparse.csr_array
    """Symmetric weights, of shape (nodes, nodes)."""
    class_count: int
    train: Labelled
    validation: Labelled
    device: str = "cpu"

    def __len__(self) -> int:
        return self.features.shape[0]

    @cached_property
    def adjacency(self) -> scipy.sparse.csr_array:
        return normalise_edges(self.edges)

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)


def normalise_edges(edges: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    """D^-½ A D^-½ (Ghosh et al., eq. 1), where A has a self-loop on every node."""
    loops = scipy.sparse.diags_array((edges.diagonal() == 0).astype(np.float32))
    return scipy.sparse.csr_array(normalise(edges + loops))
