"""The paper's network: six graph convolutions from node vectors to classifier rows."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn import Parameter, ParameterList
from torch.nn.functional import leaky_relu, normalize

from graphshot.pipeline.devices import multiplies_bfloat16
from graphshot.trainer.papers.transfer.algorithm import AdaptiveGcn, Graphs
from graphshot.trainer.papers.transfer.equations import regression_loss
from graphshot.trainer.papers.transfer.problem import Problem
from graphshot.trainer.papers.transfer.recipes import TransferRecipe

WIDTHS = (512, 1024, 1024, 1024, 1024)
"""Of each branch. The sixth layer, as wide as the features, fuses the branches."""
SLOPE = 0.2


def graph_convolution(adjacency: Tensor, hidden: Tensor, weights: Tensor) -> Tensor:
    """σ(A H W) (eqs. 1 and 2), for a normalised A."""
    return leaky_relu(adjacency @ hidden @ weights, SLOPE)


class DeepGcn(AdaptiveGcn):
    layers = len(WIDTHS) + 1

    def __init__(
        self, problem: Problem, recipe: TransferRecipe, seed: int, device: str = "cpu"
    ) -> None:
        super().__init__(problem, recipe)
        branches, random = problem.graph.branches, torch.Generator().manual_seed(seed)

        def layer(inputs: int, outputs: int) -> Parameter:
            weights = torch.empty(inputs, outputs)
            return Parameter(torch.nn.init.xavier_uniform_(weights, generator=random).to(device))

        # Where the processor multiplies bfloat16 natively, that is several times as fast.
        native = device == "cpu" and multiplies_bfloat16()
        self.device, self.precision = device, torch.bfloat16 if native else torch.float32
        self.inputs = [self._operand(np.hstack(branch.views)) for branch in branches]
        self.input_graphs = [self._operand(graph) for graph in self.given]
        self.branches = torch.nn.ModuleList(
            ParameterList(layer(*shape) for shape in pairwise((vectors.shape[1], *WIDTHS)))
            for vectors in self.inputs
        )
        self.fusion = layer(len(branches) * WIDTHS[-1], problem.targets.shape[1])
        self.targets = torch.from_numpy(problem.targets).to(device)

    def _operand(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device, self.precision)

    def use_graphs(self, graphs: Graphs) -> None:
        self.graphs = [self._operand(graph) for graph in graphs]

    def _run(self) -> tuple[list[Tensor], Tensor]:
        """Each branch's output of GCN₁, and the unit-length output of GCN₂."""
        hidden, ends = [], []
        for number, layers in enumerate(self.branches.children()):
            first, *rest = (weights.to(self.precision) for weights in layers.parameters())
            values = graph_convolution(self.input_graphs[number], self.inputs[number], first)
            hidden.append(values)
            for weights in rest:
                values = graph_convolution(self.graphs[number], values, weights)
            ends.append(values)
        fused = self.graphs[self.problem.lead] @ (
            torch.hstack(ends) @ self.fusion.to(self.precision)
        )
        return hidden, normalize(fused.float())

    def forward(self, with_hidden: bool) -> tuple[Tensor, list[Tensor]]:
        hidden, outputs = self._run()
        weights = self.node_weights().to(self.device)
        loss = regression_loss(outputs[: self.problem.known], self.targets, weights)
        sources = [outputs] * len(hidden) if self.recipe.update_from_output else hidden
        units = [normalize(source.float()) for source in sources if with_hidden]
        return loss, [unit @ unit.T for unit in units]

    @torch.no_grad()
    def directions(self, without: int | None = None) -> np.ndarray:
        return self._run()[1][self.problem.known :].cpu().numpy()
