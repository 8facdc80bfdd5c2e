"""The default network: two graph layers in each branch, then kernel ridge on their fusion.

A layer maps H to [√a H, √b AH]. With a few hundred classes to learn from, full weight matrices
overfit. Scalar weights also mean that only the nodes' inner products matter, so every layer works
on a (nodes, nodes) matrix, however wide the vectors are.
"""

import numpy as np
import scipy.sparse
import torch
from torch import Tensor
from torch.nn import Parameter
from torch.nn.functional import normalize

from graphshot.kg.graph import blas_threads_for
from graphshot.trainer.papers.sparse import SparseMatrix
from graphshot.trainer.papers.transfer.algorithm import AdaptiveGcn, Graphs, train_network
from graphshot.trainer.papers.transfer.equations import episode_loss, to_cosines
from graphshot.trainer.papers.transfer.problem import Problem
from graphshot.trainer.papers.transfer.recipes import TransferRecipe

EPISODES, WAYS = 4, 24
MAX_TRAINING_NODES = 160
"""The few weights are as well learned from this many nodes as from more."""
KERNEL_GAMMA, RIDGE, NEIGHBOUR_LOGIT = 1.0, 0.2, -2.0
"""Where training starts."""
VISUAL_SHARE = 0.1
"""Of V-KG in a fusion. Were it learned, the examples would crowd out what the names add."""
PRIOR_GAIN = 2.0
"""Telling classes apart rewards more weight on the prediction than estimating their means does."""


def propagate(products: Tensor, adjacency: SparseMatrix) -> Tensor:
    """The inner products of AH, from those of H."""
    return adjacency @ (adjacency @ products).T


def leave_out(system: Tensor, episodes: Tensor) -> Tensor:
    """Kernel ridge's coefficients for predicting each episode's nodes from all the other nodes.

    ``system`` is the nodes' kernel with the ridge on its diagonal, and ``episodes`` has shape
    (episodes, ways). One solve serves them all. The result is (episodes, ways, nodes).
    """
    own = torch.zeros(*episodes.shape, len(system)).scatter_(2, episodes[..., None], 1)
    inverse = torch.linalg.solve(system, own.flatten(0, 1).T).T.view_as(own)
    return own - torch.linalg.solve(inverse @ own.mT, inverse)


class KernelGcn(AdaptiveGcn):
    layers = 2
    betas = (0.8, 0.99)

    def __init__(self, problem: Problem, recipe: TransferRecipe, seed: int) -> None:
        super().__init__(problem, recipe)
        self.seed, self.random = seed, torch.Generator().manual_seed(seed)
        self.targets = torch.from_numpy(problem.targets)
        self.products = []
        """For each branch, XXᵀ and (AX)(AX)ᵀ of each view, which no training step changes."""
        for branch, graph in zip(problem.graph.branches, map(_sparse, self.given), strict=True):
            own = map(torch.from_numpy, branch.centred_cosines)
            self.products.append(torch.stack([p for v in own for p in (v, propagate(v, graph))]))
        views = sum(len(branch.views) for branch in problem.graph.branches)
        self.view_logits = Parameter(torch.zeros(views))
        self.neighbour_logits = Parameter(torch.full((views + 1,), NEIGHBOUR_LOGIT))
        self.log_kernel = Parameter(torch.tensor([KERNEL_GAMMA, RIDGE]).log())
        self.log_name_weight = Parameter(torch.zeros(()))

    def use_graphs(self, graphs: Graphs) -> None:
        self.graphs = [*map(_sparse, graphs)]

    def hidden_products(self) -> list[Tensor]:
        """GCN₁ of each branch."""
        shares, neighbours = self.view_logits.softmax(0), self.neighbour_logits[:-1].sigmoid()
        if self.problem.lead:  # V-KG comes last, after other branches.
            others = (1 - VISUAL_SHARE) * self.view_logits[:-1].softmax(0)
            shares = torch.cat([others, torch.tensor([VISUAL_SHARE])])
        weights = (shares * torch.stack([1 - neighbours, neighbours])).T.flatten()
        parts = weights.split([len(products) for products in self.products])
        return [torch.tensordot(*pair, 1) for pair in zip(parts, self.products, strict=True)]

    def _system(self, hidden: list[Tensor]) -> Tensor:
        """GCN₂ of each branch, fused into the kernel of all nodes, with the ridge added."""
        share, (gamma, ridge) = self.neighbour_logits[-1].sigmoid(), self.log_kernel.exp()
        first, *rest = (
            torch.lerp(own, propagate(own, graph), share)
            for own, graph in zip(hidden, self.graphs, strict=True)
        )
        kernel = (gamma * (to_cosines(sum(rest, first)) - 1)).exp()
        return kernel + torch.diag(ridge.expand(len(kernel)))

    def _with_names(self, predicted: Tensor, nodes: Tensor) -> Tensor:
        if self.problem.names is None:
            return predicted
        weight, names = self.log_name_weight.exp(), torch.from_numpy(self.problem.names)[nodes]
        return (predicted + weight * names) / (1 + weight**2).sqrt()

    def _directions(self, coefficients: Tensor, nodes: Tensor) -> Tensor:
        """For the nodes, from the known targets and from their own names."""
        predicted = normalize(coefficients @ self.targets, dim=-1)
        return normalize(self._with_names(predicted, nodes), dim=-1)

    def _held_out(self, system: Tensor, count: int, random: torch.Generator) -> tuple[Tensor, ...]:
        """Episodes of the first ``count`` nodes, and their directions as the others predict."""
        ways, known = min(WAYS, max(count // EPISODES, 2), count // 2), self.problem.known
        episodes = min(EPISODES, count // ways)
        nodes = torch.randperm(count, generator=random)[: episodes * ways].view(episodes, ways)
        return nodes, self._directions(leave_out(system[:known, :known], nodes), nodes)

    def forward(self, with_hidden: bool) -> tuple[Tensor, list[Tensor]]:
        """Known classes stand in for test classes: they are held out, predicted and told apart."""
        hidden = self.hidden_products()
        nodes, directions = self._held_out(self._system(hidden), self.problem.known, self.random)
        # A name's vector is far from every picture, so a fixed temperature would undervalue it.
        # Beside examples its size does matter, since their mean is added to it.
        by_name = self.problem.names is not None and self.problem.examples is None
        weights = self.node_weights()[nodes]
        return episode_loss(directions, self.targets[nodes], weights, by_name), hidden

    @torch.no_grad()
    def directions(self, without: int | None = None) -> np.ndarray:
        known, system = self.problem.known, self._system(self.hidden_products())
        trust, nodes = self._trust(system), torch.arange(known, len(system))
        if without is not None and without < known:
            system[without], system[:, without], system[without, without] = 0, 0, 1
        coefficients = torch.linalg.solve(system[:known, :known], system[:known, known:]).T
        return normalize(self._with_examples(trust * self._directions(coefficients, nodes))).numpy()

    @torch.no_grad()
    def linked_directions(self) -> tuple[np.ndarray, np.ndarray]:
        """Each test class as all other nodes predict it, once the test classes' means M are known.

        That is ``directions + links @ M``, and this gives the directions and the links.
        """
        known, system = self.problem.known, self._system(self.hidden_products())
        trust, nodes = self._trust(system), torch.arange(known, len(system))
        alone = torch.linalg.solve(system[:known, :known], system[:known, known:]).T @ self.targets
        coefficients = leave_out(system, nodes[:, None])[:, 0] / alone.norm(dim=1).mean()
        directions = self._with_names(coefficients[:, :known] @ self.targets, nodes)
        share = 1 if self.problem.names is None else (1 + self.log_name_weight.exp() ** 2) ** -0.5
        links = trust * share * coefficients[:, known:]
        return self._with_examples(trust * directions).numpy(), links.numpy()

    def _trust(self, system: Tensor) -> float:
        """The prediction's weight beside the examples', by least squares on held-out classes.

        It is near zero where the names mean nothing.
        """
        if self.problem.examples is None:
            return 1
        random = torch.Generator().manual_seed(self.seed)
        nodes, directions = self._held_out(system, self.problem.training, random)
        sources = torch.stack([torch.from_numpy(self.problem.examples)[nodes], directions], dim=-1)
        fitted = torch.linalg.lstsq(sources.view(-1, 2), self.targets[nodes].view(-1, 1)).solution
        return PRIOR_GAIN * float((fitted[1] / fitted[0].clamp(min=1e-3)).clamp(0, 1))

    def _with_examples(self, directions: Tensor) -> Tensor:
        examples, known = self.problem.examples, self.problem.known
        return directions if examples is None else directions + torch.from_numpy(examples[known:])


def _sparse(adjacency: np.ndarray) -> SparseMatrix:
    return SparseMatrix.of(scipy.sparse.csr_array(adjacency))


def train_kernel_gcn(problem: Problem, recipe: TransferRecipe, seed: int) -> KernelGcn:
    with blas_threads_for(len(problem.graph.nodes)):
        return _train(problem, recipe, seed)


def _train(problem: Problem, recipe: TransferRecipe, seed: int) -> KernelGcn:
    network = KernelGcn(problem, recipe, seed)
    if len(problem.graph.nodes) <= MAX_TRAINING_NODES:
        return train_network(network)
    part = train_network(KernelGcn(problem.sample(MAX_TRAINING_NODES, seed), recipe, seed))
    network.load_state_dict(part.state_dict())
    network.loss = part.loss
    if len(part.history) > 1:
        network.update_graphs(network.hidden_products())
    else:
        network.use_graphs(network.given)
    return network
