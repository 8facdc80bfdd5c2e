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

from graphshot.pipeline.features import unit_length
from graphshot.trainer.citation.sparse import SparseMatrix
from graphshot.trainer.transfer.algorithm import Graphs, Network, Trained, train_network
from graphshot.trainer.transfer.equations import regression_loss
from graphshot.trainer.transfer.problem import Problem
from graphshot.trainer.transfer.recipes import Recipe

BATCH = 96
"""The known nodes that are predicted from the others in one epoch."""
MAX_TRAINING_NODES = 640
"""The few weights are as well learned from this many nodes as from more."""
SHARPNESS, RIDGE = 1.5, 0.2
NEIGHBOUR_LOGIT = -1.0


def to_cosines(products: Tensor) -> Tensor:
    """The inner products of the same vectors, scaled to unit length."""
    scale = products.diagonal().clamp(min=1e-12).rsqrt()
    return products * torch.outer(scale, scale)


def propagate(products: Tensor, adjacency: SparseMatrix) -> Tensor:
    """The inner products of AH, from those of H."""
    return adjacency @ (adjacency @ products).T


def leave_one_out(system: Tensor, nodes: Tensor) -> Tensor:
    """Kernel ridge's coefficients (len(nodes), known) for predicting each node from the others.

    ``system`` is the known nodes' kernel, with the ridge on its diagonal.
    """
    own = torch.zeros(len(nodes), len(system)).scatter_(1, nodes[:, None], 1)
    inverse = torch.linalg.solve(system, own.T).T
    return own - inverse / inverse.gather(1, nodes[:, None])


class KernelGcn(Network):
    layers = 2
    betas = (0.8, 0.99)

    def __init__(self, problem: Problem, recipe: Recipe, seed: int) -> None:
        super().__init__(problem, recipe, [problem.lead_branch])
        self.random = torch.Generator().manual_seed(seed)
        self.targets = torch.from_numpy(problem.targets)
        self.products = self._input_products()
        views = len(self.products) // 2
        self.view_logits = Parameter(torch.zeros(views, 1))
        self.neighbour_logits = Parameter(torch.full((views + 1,), NEIGHBOUR_LOGIT))
        self.log_kernel = Parameter(torch.tensor([SHARPNESS, RIDGE]).log())
        self.log_name_weight = Parameter(torch.zeros(()))
        self.example_logit = Parameter(torch.tensor(float(max(problem.shots, 1))).log())

    def _input_products(self) -> Tensor:
        """XXᵀ and (AX)(AX)ᵀ of each view, which no training step changes."""
        products = []
        for branch in self.problem.graph.branches:
            adjacency = _sparse(self.input_graph(branch))
            for view in branch.views:
                present = view.any(axis=1, keepdims=True)
                centred = (
                    unit_length(view - view.sum(axis=0) / max(int(present.sum()), 1)) * present
                )
                own = torch.from_numpy(centred @ centred.T)
                products += [own, propagate(own, adjacency)]
        return torch.stack(products)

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

    def _offsets(self, coefficients: Tensor, nodes: Tensor) -> Tensor:
        """What the graph predicts for the nodes, joined by their own names and examples."""
        problem, offsets = self.problem, normalize(coefficients @ self.targets)
        if problem.names is not None:
            names = torch.from_numpy(problem.names)[nodes]
            offsets = normalize(offsets + self.log_name_weight.exp() * names)
        offsets = problem.radius * offsets
        if problem.examples is None:
            return offsets
        examples = torch.from_numpy(problem.examples)[nodes]
        return torch.lerp(offsets, examples, self.example_logit.sigmoid())

    def forward(self, with_cosines: bool) -> tuple[Tensor, list[Tensor]]:
        # Only training classes have examples, so only they can show how far to trust examples.
        beyond = self.problem.beyond_examples
        targets = self.targets if beyond is None else torch.from_numpy(beyond)
        nodes = torch.randperm(len(targets), generator=self.random)[:BATCH]
        hidden = self.hidden_cosines()
        offsets = self._offsets(leave_one_out(self._kernel(hidden)[0], nodes), nodes)
        loss = regression_loss(normalize(offsets), targets[nodes], self.node_weights()[nodes])
        return loss, [hidden]

    @torch.no_grad()
    def classifiers(self, without: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        problem, (system, across) = self.problem, self._kernel(self.hidden_cosines())
        if without is not None and without < problem.known:
            system[without], system[:, without], across[without] = 0, 0, 0
            system[without, without] = 1
        nodes = torch.arange(problem.known, len(problem.graph.nodes))
        offsets = self._offsets(torch.linalg.solve(system, across).T, nodes).numpy()
        return unit_length(problem.centre + offsets), np.zeros(len(nodes), dtype=np.float32)


def _sparse(adjacency: np.ndarray) -> SparseMatrix:
    return SparseMatrix.of(scipy.sparse.csr_array(adjacency))


def train_kernel_gcn(problem: Problem, recipe: Recipe, seed: int) -> Trained:
    network = KernelGcn(problem, recipe, seed)
    if len(problem.graph.nodes) <= MAX_TRAINING_NODES:
        return train_network(network)
    part = train_network(KernelGcn(problem.sample(MAX_TRAINING_NODES, seed), recipe, seed))
    network.load_state_dict(part.network.state_dict())
    history = [network.given]
    if len(part.history) > 1:
        history.append(network.updated_graphs([network.hidden_cosines()]))
    network.use_graphs(history[-1])
    return Trained(network, history, part.loss)
