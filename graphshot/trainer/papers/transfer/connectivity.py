"""Which nodes matter to a class (the paper's figure 5)."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from graphshot.trainer.papers.transfer.algorithm import AdaptiveGcn, Graphs


def linear_connectivity(adjacency: np.ndarray, node: int, layers: int) -> np.ndarray:
    """The node's row of Aᴸ: what a GCN without weights or activations would draw on."""
    reach = adjacency[node]
    for _ in range(layers - 1):
        reach = reach @ adjacency
    return reach


def disconnect(adjacency: np.ndarray, node: int) -> np.ndarray:
    cut = adjacency.copy()
    cut[node], cut[:, node], cut[node, node] = 0, 0, adjacency[node, node]
    return cut


def gcn_connectivity(
    network: "AdaptiveGcn", graphs: "Graphs", label: int, feature: np.ndarray, nodes: Sequence[int]
) -> np.ndarray:
    """|(G(K) − G(K − nᵢ)) f| (eq. 7), for the test class ``label`` and each of ``nodes``.

    The edges are cut from ``graphs``, which the network is left on.
    """

    def score(without: int | None) -> float:
        network.use_graphs([g if without is None else disconnect(g, without) for g in graphs])
        return float(network.directions(without)[label] @ feature)

    changed = np.array([score(node) for node in nodes])
    return np.abs(score(None) - changed)
