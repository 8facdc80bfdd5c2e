"""Algorithm 1 of Ghosh et al.: train a GCN, and rebuild its graph from its hidden vectors."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from graphshot.kg.adjacency import cosine_similarity, normalise
from graphshot.kg.graph import Branch
from graphshot.trainer.papers.transfer.equations import Triplets, triplet_loss, update_graph
from graphshot.trainer.papers.transfer.problem import Problem
from graphshot.trainer.papers.transfer.recipes import TransferRecipe

Graphs = list[np.ndarray]
"""The normalised adjacencies that GCN₂ runs on, the lead branch's last."""


class AdaptiveGcn(torch.nn.Module, ABC):
    """GCN₁, which always runs on the input graphs, and GCN₂, whose graphs can be replaced."""

    layers: int
    betas = (0.9, 0.999)

    def __init__(self, problem: Problem, recipe: TransferRecipe, adaptive: list[Branch]) -> None:
        super().__init__()
        self.problem, self.recipe, self.adaptive = problem, recipe, adaptive
        self.given = [self.input_graph(branch) for branch in adaptive]

    def input_graph(self, branch: Branch) -> np.ndarray:
        alone = not self.recipe.use_edges
        return np.eye(len(branch.adjacency), dtype="f4") if alone else normalise(branch.adjacency)

    def node_weights(self) -> Tensor:
        """Each known node's weight in the task loss."""
        weights = torch.full((self.problem.known,), self.recipe.pretraining_weight)
        weights[: self.problem.training] = 1
        return weights

    def updated_graphs(self, cosines: list[Tensor]) -> Graphs:
        return [
            update_graph(own.detach().cpu().numpy(), given, self.recipe)
            for own, given in zip(cosines, self.given, strict=True)
        ]

    @abstractmethod
    def use_graphs(self, graphs: Graphs) -> None: ...

    @abstractmethod
    def forward(self, with_cosines: bool) -> tuple[Tensor, list[Tensor]]:
        """The task loss and, if asked, the hidden vectors' cosines in each adaptive branch."""

    @abstractmethod
    def classifiers(self, without: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The test classes' weights and biases. ``without`` is a node whose edges were cut."""


@dataclass(frozen=True)
class TrainedGcn:
    network: AdaptiveGcn
    history: list[Graphs]
    """The input graphs, then those after each update."""
    loss: float


def train_network(network: AdaptiveGcn) -> TrainedGcn:
    recipe, history = network.recipe, [network.given]
    network.use_graphs(network.given)
    triplets = [
        Triplets.by_rank(cosine_similarity(np.hstack(branch.views)), recipe)
        for branch in network.adaptive
        if recipe.triplet_weight
    ]
    optimiser = _Adam(network)
    for epoch in range(1, recipe.epochs + 1):
        # An update at the very end would leave GCN₂ on a graph that it never trained with.
        updates = epoch < recipe.epochs and epoch % (recipe.update_every or recipe.epochs) == 0
        loss, cosines = network(with_cosines=updates or bool(triplets))
        if triplets:
            pairs = zip(cosines, triplets, strict=True)
            triplet = torch.stack([triplet_loss(*pair, recipe.margin) for pair in pairs]).mean()
            loss = torch.lerp(loss, triplet, recipe.triplet_weight)
        optimiser.step(loss)
        if updates:
            history.append(network.updated_graphs(cosines))
            network.use_graphs(history[-1])
    return TrainedGcn(network, history, loss.item())


class _Adam:
    """Torch's Adam step. Its optimiser class imports the compiler: 1.3 s, more than training."""

    def __init__(self, network: AdaptiveGcn) -> None:
        self.network = network
        self.parameters: list[Tensor] = list(network.parameters())
        self.means = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.squares = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.steps = [parameter.new_zeros(()) for parameter in self.parameters]

    def step(self, loss: Tensor) -> None:
        gradients = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        with torch.no_grad():
            adam(
                self.parameters,
                [gradient.contiguous() for gradient in gradients],
                self.means,
                self.squares,
                [],
                self.steps,
                fused=True,
                amsgrad=False,
                beta1=self.network.betas[0],
                beta2=self.network.betas[1],
                lr=self.network.recipe.learning_rate,
                weight_decay=0,
                eps=1e-8,
                maximize=False,
            )
