"""The rivals in the paper's table 7a, on our inputs.

Each function takes a problem, its nodes' vectors and the training clips with their labels, and
gives unit-length rows for the test classes.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from graphshot.kg.adjacency import normalise
from graphshot.pipeline.collection import unit_length
from graphshot.trainer.papers.transfer.algorithm import Adam
from graphshot.trainer.papers.transfer.deep_gcn import DeepGcn, graph_convolution
from graphshot.trainer.papers.transfer.problem import Problem
from graphshot.trainer.papers.transfer.recipes import TransferRecipe

STEPS, RATE, WIDTH, BATCH = 100, 3e-3, 512, 256
ESZSL_GAMMA, ESZSL_LAMBDA = 0.1, 1.0
DEM_DECAY = 1e-3
GLCN_WIDTH, GLCN_WEIGHT, GLCN_GAMMA = 64, 0.01, 1.0


def eszsl(
    problem: Problem, nodes: np.ndarray, clips: np.ndarray, labels: np.ndarray, seed: int
) -> np.ndarray:
    """Romera-Paredes and Torr: V = (XᵀX + γI)⁻¹ XᵀY S (SᵀS + λI)⁻¹, with equal classes."""
    known, unknown = nodes[: problem.known], nodes[problem.known :]
    semantic = known @ known.T + ESZSL_LAMBDA * np.eye(len(known), dtype="f4")
    visual = clips.T @ clips / len(clips) + ESZSL_GAMMA * np.eye(clips.shape[1], dtype="f4")
    means = problem.targets.T @ np.linalg.solve(semantic, known @ unknown.T)
    return unit_length(np.linalg.solve(visual, means).T)


def dem(
    problem: Problem, nodes: np.ndarray, clips: np.ndarray, labels: np.ndarray, seed: int
) -> np.ndarray:
    """Zhang, Xiang and Gong: two layers from a class's vector to the features, by least squares.

    The squared distance to a class's clips has its minimum at their mean, which is the target.
    """
    inputs, targets = torch.from_numpy(nodes), torch.from_numpy(problem.targets)
    first, second = weights = _weights(seed, (nodes.shape[1], WIDTH), (WIDTH, clips.shape[1]))
    optimiser = Adam(weights, RATE)
    for _ in range(STEPS):
        errors = (inputs[: problem.known] @ first).relu() @ second - targets
        decay = DEM_DECAY * (first.square().sum() + second.square().sum())
        optimiser.step(errors.square().sum(dim=1).mean() + decay)
    return normalize((inputs[problem.known :] @ first).relu() @ second).detach().numpy()


def ts_gcn(
    problem: Problem, nodes: np.ndarray, clips: np.ndarray, labels: np.ndarray, seed: int
) -> np.ndarray:
    """Gao, Zhang and Xu: one GCN gives classifiers, and another the attributes that they read.

    They score each clip for ImageNet's objects, and link those by ConceptNet. Here the attributes
    are the known classes, a clip's scores are its cosines to them, and the graph is the run's.
    """
    graph = torch.from_numpy(normalise(problem.graph.adjacency))
    inputs, targets, features = map(torch.from_numpy, (nodes, problem.targets, clips))
    weights = _weights(seed, *[(nodes.shape[1], WIDTH), (WIDTH, WIDTH)] * 2)

    def rows() -> Tensor:
        classifiers, attributes = (
            normalize(graph @ graph_convolution(graph, inputs, first) @ second)
            for first, second in (weights[:2], weights[2:])
        )
        return normalize(classifiers @ attributes[: problem.known].T @ targets)

    optimiser, random = Adam(weights, RATE), torch.Generator().manual_seed(seed)
    for batch in torch.randint(len(clips), (STEPS, BATCH), generator=random):
        logits = 10 * features[batch] @ rows()[: problem.training].T
        optimiser.step(cross_entropy(logits, torch.from_numpy(labels)[batch]))
    return rows()[problem.known :].detach().numpy()


class Glcn(DeepGcn):
    """Jiang et al.: the paper's network, on a graph that a layer of its own learns.

    Sᵢⱼ is in proportion to Aᵢⱼ exp(ReLU(aᵀ|xᵢP − xⱼP|)), and the loss gains
    Σ ‖xᵢP − xⱼP‖² Sᵢⱼ + γ‖S‖².
    """

    def __init__(self, problem: Problem, recipe: TransferRecipe, seed: int, device: str) -> None:
        super().__init__(problem, recipe, seed, device)
        shapes = (self.inputs[problem.lead].shape[1], GLCN_WIDTH), (GLCN_WIDTH, 1)
        self.graph_weights = nn.ParameterList(_weights(seed, *shapes)).to(device)
        self.edges = self.input_graphs[problem.lead].float()

    def forward(self, with_hidden: bool) -> tuple[Tensor, list[Tensor]]:
        (projection, attention), lead = self.graph_weights, self.problem.lead
        points, ends = self.inputs[lead].float() @ projection, self.edges.nonzero(as_tuple=True)
        gaps = points[ends[0]] - points[ends[1]]
        graph = self.edges * self.edges.index_put(ends, (gaps.abs() @ attention)[:, 0].relu().exp())
        graph = normalize(graph, p=1)
        self.input_graphs[lead] = self.graphs[lead] = graph.to(self.precision)
        penalty = gaps.square().sum(dim=1) @ graph[ends] + GLCN_GAMMA * graph.square().sum()
        loss, hidden = super().forward(with_hidden)
        return loss + GLCN_WEIGHT * penalty / len(graph), hidden


def _weights(seed: int, *shapes: tuple[int, int]) -> list[Tensor]:
    random = torch.Generator().manual_seed(seed)
    return [nn.Parameter(nn.init.xavier_uniform_(torch.empty(s), generator=random)) for s in shapes]


METHODS = {"eszsl": eszsl, "dem": dem, "ts-gcn": ts_gcn}
