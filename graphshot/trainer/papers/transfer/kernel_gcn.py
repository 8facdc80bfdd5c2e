"""The default network: two graph layers with one weight for each input, then kernel ridge.

A layer maps H to the unit-length rows of [√a H, √b AH]. With a few hundred classes to learn from,
full weight matrices overfit. Scalar weights also mean that only the nodes' inner products
matter, so every layer works on a (nodes, nodes) matrix, however wide the vectors are.
"""

import numpy as np
import scipy.sparse
import torch
from torch import Tensor
from torch.nn import Parameter
from torch.nn.functional import normalize

from graphshot.kg.graph import Branch
from graphshot.pipeline.collection import unit_length
from graphshot.trainer.papers.sparse import SparseMatrix
from graphshot.trainer.papers.transfer.algorithm import (
    AdaptiveGcn,
    Graphs,
    TrainedGcn,
    train_network,
)
from graphshot.trainer.papers.transfer.equations import episode_loss
from graphshot.trainer.papers.transfer.problem import Problem
from graphshot.trainer.papers.transfer.recipes import TransferRecipe

EPISODES, WAYS = 4, 24
MAX_TRAINING_NODES = 640
"""The few weights are as well learned from this many nodes as from more."""
KERNEL_GAMMA, RIDGE, NEIGHBOUR_LOGIT = 1.5, 0.2, -1.0
"""Where training starts."""
TRUSTED_COSINE = 0.2
"""A graph whose held-out predictions come this close to their targets counts as one example."""
VISUAL_WEIGHT = 0.3
"""Of a class's neighbours in V-KG, where one example has 1."""


def to_cosines(products: Tensor) -> Tensor:
    """The inner products of the same vectors, scaled to unit length."""
    scale = products.diagonal().clamp(min=1e-12).rsqrt()
    return products * torch.outer(scale, scale)


def propagate(products: Tensor, adjacency: SparseMatrix) -> Tensor:
    """The inner products of AH, from those of H."""
    return adjacency @ (adjacency @ products).T


def leave_out(system: Tensor, episodes: Tensor) -> Tensor:
    """Kernel ridge's coefficients for predicting each episode's nodes from all the other nodes.

    ``system`` is the known nodes' kernel with the ridge on its diagonal, and ``episodes`` has
    shape (episodes, ways). One solve serves them all. The result is (episodes, ways, known).
    """
    own = torch.zeros(*episodes.shape, len(system)).scatter_(2, episodes[..., None], 1)
    inverse = torch.linalg.solve(system, own.flatten(0, 1).T).T.view_as(own)
    return own - torch.linalg.solve(inverse @ own.mT, inverse)


class KernelGcn(AdaptiveGcn):
    layers = 2
    betas = (0.8, 0.99)

    def __init__(self, problem: Problem, recipe: TransferRecipe, seed: int) -> None:
        # Examples join at the end. Read here too, they would crowd out what the names add.
        branches = [b for b in problem.graph.branches if b.name != "v-kg"] or [problem.lead_branch]
        super().__init__(problem, recipe, branches[:1])
        self.seed, self.random = seed, torch.Generator().manual_seed(seed)
        self.targets = torch.from_numpy(problem.targets)
        self.products = torch.stack([p for branch in branches for p in self._products(branch)])
        views = len(self.products) // 2
        self.view_logits = Parameter(torch.zeros(views, 1))
        self.neighbour_logits = Parameter(torch.full((views + 1,), NEIGHBOUR_LOGIT))
        self.log_kernel = Parameter(torch.tensor([KERNEL_GAMMA, RIDGE]).log())
        self.log_name_weight = Parameter(torch.zeros(()))

    def _products(self, branch: Branch) -> list[Tensor]:
        """XXᵀ and (AX)(AX)ᵀ of each view, which no training step changes."""
        adjacency = _sparse(self.input_graph(branch))
        own = map(torch.from_numpy, branch.centred_cosines)
        return [part for cosines in own for part in (cosines, propagate(cosines, adjacency))]

    def use_graphs(self, graphs: Graphs) -> None:
        self.adjacency = _sparse(graphs[0])

    def hidden_cosines(self) -> Tensor:
        """GCN₁, with all the branches concatenated."""
        share = self.neighbour_logits[:-1].sigmoid()
        weights = self.view_logits.softmax(0) * torch.stack([1 - share, share], dim=1)
        return to_cosines(torch.tensordot(weights.flatten(), self.products, 1))

    def _kernel(self, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """GCN₂, as the ridge system of the known nodes and their kernel with the test nodes."""
        share = self.neighbour_logits[-1].sigmoid()
        cosines = to_cosines(torch.lerp(hidden, propagate(hidden, self.adjacency), share))
        known, (sharpness, ridge) = self.problem.known, self.log_kernel.exp()
        kernel = (sharpness * (cosines[:known] - 1)).exp()
        return kernel[:, :known] + torch.diag(ridge.expand(known)), kernel[:, known:]

    def _directions(self, coefficients: Tensor, nodes: Tensor) -> Tensor:
        """Unit-length offsets for the nodes, from the known targets and from their own names."""
        directions = normalize(coefficients @ self.targets, dim=-1)
        if self.problem.names is None:
            return directions
        names = torch.from_numpy(self.problem.names)[nodes]
        return normalize(directions + self.log_name_weight.exp() * names, dim=-1)

    def _episodes(self, random: torch.Generator) -> Tensor:
        known = self.problem.known
        ways = min(WAYS, max(known // EPISODES, 2), known // 2)
        count = min(EPISODES, known // ways)
        return torch.randperm(known, generator=random)[: count * ways].view(count, ways)

    def forward(self, with_cosines: bool) -> tuple[Tensor, list[Tensor]]:
        """Known classes stand in for test classes: they are held out, predicted and told apart."""
        nodes, hidden = self._episodes(self.random), self.hidden_cosines()
        directions = self._directions(leave_out(self._kernel(hidden)[0], nodes), nodes)
        return episode_loss(directions, self.targets[nodes], self.node_weights()[nodes]), [hidden]

    @torch.no_grad()
    def classifiers(self, without: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        problem, (system, across) = self.problem, self._kernel(self.hidden_cosines())
        trust = self._trust(system) if problem.shots else 1.0
        if without is not None and without < problem.known:
            system[without], system[:, without], across[without] = 0, 0, 0
            system[without, without] = 1
        nodes = torch.arange(problem.known, len(problem.graph.nodes))
        directions = self._directions(torch.linalg.solve(system, across).T, nodes).numpy()
        offsets = self._with_examples(problem.radius * directions, trust)
        return unit_length(problem.centre + offsets), np.zeros(len(nodes), dtype=np.float32)

    def _trust(self, system: Tensor) -> float:
        """How many examples the graph is worth: none if its names mean nothing, and at most one."""
        nodes = self._episodes(torch.Generator().manual_seed(self.seed))
        directions = self._directions(leave_out(system, nodes), nodes)
        cosine = (directions * self.targets[nodes]).sum(dim=-1).mean()
        return float((cosine / TRUSTED_COSINE).clamp(0, 1))

    def _with_examples(self, offsets: np.ndarray, trust: float) -> np.ndarray:
        problem = self.problem
        if problem.examples is None:
            return offsets
        edges = self.input_graph(problem.lead_branch)[problem.known :, : problem.known]
        alike = VISUAL_WEIGHT * problem.radius * unit_length(edges @ problem.targets)
        total = problem.shots * problem.examples + trust * offsets + alike
        return total / (problem.shots + trust)


def _sparse(adjacency: np.ndarray) -> SparseMatrix:
    return SparseMatrix.of(scipy.sparse.csr_array(adjacency))


def train_kernel_gcn(problem: Problem, recipe: TransferRecipe, seed: int) -> TrainedGcn:
    network = KernelGcn(problem, recipe, seed)
    if len(problem.graph.nodes) <= MAX_TRAINING_NODES:
        return train_network(network)
    part = train_network(KernelGcn(problem.sample(MAX_TRAINING_NODES, seed), recipe, seed))
    network.load_state_dict(part.network.state_dict())
    history = [network.given]
    if len(part.history) > 1:
        history.append(network.updated_graphs([network.hidden_cosines()]))
    network.use_graphs(history[-1])
    return TrainedGcn(network, history, part.loss)
