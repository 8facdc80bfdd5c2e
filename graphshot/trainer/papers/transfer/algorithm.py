"""Algorithm 1 of Ghosh et al.: train a GCN, and rebuild its graph from its hidden vectors."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from graphshot.kg.adjacency import normalise
from graphshot.trainer.papers.transfer.equations import (
    Triplets,
    to_cosines,
    triplet_loss,
    update_graph,
)
from graphshot.trainer.papers.transfer.problem import Problem
from graphshot.trainer.papers.transfer.recipes import TransferRecipe

Graphs = list[np.ndarray]
"""A normalised adjacency for each branch."""


class AdaptiveGcn(torch.nn.Module, ABC):
    """GCN₁, which always runs on the input graphs, and GCN₂, whose graphs can be replaced."""

    layers: int
    betas = (0.9, 0.999)
    loss: float

    def __init__(self, problem: Problem, recipe: TransferRecipe) -> None:
        super().__init__()
        self.problem, self.recipe = problem, recipe
        self.given = [
            normalise(own.adjacency) if recipe.use_edges else np.eye(len(own.adjacency), dtype="f4")
            for own in problem.graph.branches
        ]
        self.history = [self.given]
        """The input graphs, then those after each update."""

    def node_weights(self) -> Tensor:
        """Each known node's weight in the task loss."""
        weights = torch.full((self.problem.known,), self.recipe.pretraining_weight)
        weights[: self.problem.training] = 1
        return weights

    def update_graphs(self, products: Sequence[Tensor | np.ndarray]) -> None:
        """From the inner products of the nodes' vectors: each branch's own, or one set for all."""
        cosines = [to_cosines(torch.as_tensor(own).detach()).cpu().numpy() for own in products]
        graphs = [
            update_graph(cosines[number % len(cosines)], given, self.recipe)
            for number, given in enumerate(self.given)
        ]
        self.history.append(graphs)
        self.use_graphs(graphs)

    @abstractmethod
    def use_graphs(self, graphs: Graphs) -> None: ...

    @abstractmethod
    def forward(self, with_hidden: bool) -> tuple[Tensor, list[Tensor]]:
        """The task loss and, if asked, the inner products of each branch's hidden vectors."""

    @abstractmethod
    def directions(self, without: int | None = None) -> np.ndarray:
        """A unit-length row for each test class. ``without`` is a node whose edges were cut."""


Gcn = TypeVar("Gcn", bound=AdaptiveGcn)


def train_network(network: Gcn) -> Gcn:
    recipe = network.recipe
    network.use_graphs(network.given)
    branches = network.problem.graph.branches if recipe.triplet_weight else ()
    triplets = [Triplets.by_rank(branch.cosines, recipe) for branch in branches]
    optimiser = Adam(network.parameters(), recipe.learning_rate, network.betas)
    for epoch in range(1, recipe.epochs + 1):
        # An update at the very end would leave GCN₂ on a graph that it never trained with.
        updates = epoch < recipe.epochs and epoch % (recipe.update_every or recipe.epochs) == 0
        loss, hidden = network(with_hidden=updates or bool(triplets))
        if triplets:
            pairs = zip(hidden, triplets, strict=True)
            triplet = torch.stack([triplet_loss(*pair, recipe.margin) for pair in pairs]).mean()
            loss = torch.lerp(loss, triplet, recipe.triplet_weight)
        optimiser.step(loss)
        if updates:
            network.update_graphs(hidden)
    network.loss = loss.item()
    return network


class Adam:
    """Torch's Adam step. Its optimiser class imports the compiler: 1.3 s, more than training."""

    def __init__(
        self, weights: Iterable[Tensor], rate: float, betas: tuple[float, float] = (0.9, 0.999)
    ) -> None:
        self.weights = [*weights]
        self.moments = [[*map(torch.zeros_like, self.weights)] for _ in range(2)]
        self.steps = [own.new_zeros(()) for own in self.weights]
        self.settings: dict = {"lr": rate, "beta1": betas[0], "beta2": betas[1], "eps": 1e-8}
        self.settings |= {"weight_decay": 0, "fused": True, "amsgrad": False, "maximize": False}

    def step(self, loss: Tensor) -> None:
        gradients = torch.autograd.grad(loss, self.weights, materialize_grads=True)
        with torch.no_grad():
            contiguous, (means, squares) = [own.contiguous() for own in gradients], self.moments
            adam(self.weights, contiguous, means, squares, [], self.steps, **self.settings)
