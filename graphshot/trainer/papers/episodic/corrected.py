"""The default GNN: class means, and a learned correction that starts at zero."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from graphshot.trainer.papers.episodic.networks import Answer, join_query, softmax_without_self

unit = partial(F.normalize, dim=-1)


class CorrectedMeans(nn.Module):
    """A graph whose nodes are an episode's class means, a query and the training classes' means.

    Each node first gathers from the training classes that resemble it, which takes noise out of
    a single example. The class nodes then exchange messages. The logits are cosines. No weight
    depends on the number or the order of the classes.
    """

    memory: Tensor
    strength: Tensor
    """Scales the whole correction. At zero, the network is class means."""

    def __init__(self, memory: Tensor) -> None:
        """``memory`` holds the training classes' means, of shape (classes, width)."""
        super().__init__()
        self.register_buffer("memory", memory)
        self.log_metric = nn.Parameter(torch.zeros(memory.shape[1]))
        self.log_sharpness = nn.Parameter(torch.tensor([2.3, 1.0, 2.3]))
        self.unrelated = nn.Parameter(torch.tensor(0.3))
        self.gains = nn.Parameter(torch.zeros(3))
        self.register_buffer("strength", torch.tensor(1.0))

    def forward(self, supports: Tensor, queries: Tensor, hidden: Tensor | None = None) -> Answer:
        """Shapes are as in ``networks``. ``hidden`` (episodes, memory) masks training classes."""
        class_gain, query_gain, neighbour_gain = 2 * self.strength * self.gains
        _, edge_scale, logit_scale = self.log_sharpness.exp()
        classes = self._recall(supports.mean(2), class_gain, hidden)
        queries = self._recall(queries, query_gain, hidden)

        def adjacency(nodes: Tensor) -> Tensor:
            return softmax_without_self(edge_scale * nodes @ nodes.mT)

        corrected = unit(classes + neighbour_gain * adjacency(classes) @ classes)
        logits = queries @ (logit_scale * corrected).mT
        return logits, adjacency(join_query(classes, queries)) if self.training else None

    def _recall(self, nodes: Tensor, gain: Tensor, hidden: Tensor | None) -> Tensor:
        """Add the similar training classes. A node like none of them gets nothing."""
        nodes = unit(nodes * (0.3 * self.strength * self.log_metric).exp())
        cosines = nodes @ unit(self.memory).T
        if hidden is not None:
            cosines = cosines.masked_fill(hidden[:, None], -1e3)
        cosines = torch.cat([cosines, self.unrelated.expand(*cosines.shape[:2], 1)], dim=-1)
        attention = (self.log_sharpness[0].exp() * cosines).softmax(-1)[..., :-1]
        return unit(nodes + (gain * attention) @ self.memory)
