"""The losses of Shen, sections 4.4 and 4.5."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from graphshot.kg.wordnet import affinity
from graphshot.trainer.papers.episodic.networks import join_query, normalise_each, self_loops
from graphshot.trainer.papers.episodic.options import ALPHA


def normalised_laplacian(weights: Tensor) -> Tensor:
    """L = I - T^-½ W T^-½, where T holds the row sums of W (graphs, nodes, nodes) without loops."""
    loops = self_loops(weights)
    return loops.float() - normalise_each(weights.masked_fill(loops, 1e-12))


def graph_loss(adjacency: Tensor, class_weights: Tensor, node_classes: Tensor) -> Tensor:
    """‖L̂ - L‖, the Frobenius norm, averaged over graphs.

    ``class_weights`` (classes, classes) is lifted to the nodes by ``node_classes`` (graphs, nodes).
    """
    weights = class_weights[node_classes[..., :, None], node_classes[..., None, :]]
    difference = normalised_laplacian(adjacency) - normalised_laplacian(weights)
    return torch.linalg.matrix_norm(difference).mean()


@dataclass(frozen=True)
class Objective:
    """α · class loss + (1 - α) · graph loss, or the class loss alone without ``class_weights``."""

    class_weights: Tensor | None = None
    alpha: float = ALPHA

    @classmethod
    def of(cls, form: str, distances: np.ndarray | None, alpha: float = ALPHA) -> "Objective":
        """The paper weighs an edge by its ``distance``. ``similarity`` turns that round."""
        if form == "none" or distances is None:
            return cls()
        weights = distances if form == "distance" else affinity(distances)
        return cls(torch.tensor(weights, dtype=torch.float32), alpha)

    def __call__(
        self, logits: Tensor, adjacency: Tensor | None, classes: Tensor, answers: Tensor
    ) -> Tensor:
        """Shapes: logits (episodes, queries, ways), adjacency (episodes, queries, nodes, nodes),
        classes (episodes, ways), answers (episodes, queries). The query is the last node."""
        class_loss = F.cross_entropy(logits.flatten(0, 1), answers.flatten())
        if self.class_weights is None or adjacency is None:
            return class_loss
        nodes_per_class = (adjacency.shape[-1] - 1) // classes.shape[1]
        supports = classes.repeat_interleave(nodes_per_class, dim=1)
        node_classes = join_query(supports[..., None], classes.gather(1, answers)[..., None])
        weights = self.class_weights.to(logits.device)
        graph = graph_loss(adjacency.flatten(0, 1), weights, node_classes.flatten(0, 1)[..., 0])
        return self.alpha * class_loss + (1 - self.alpha) * graph
