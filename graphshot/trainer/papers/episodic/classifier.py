"""A trained GNN with its supports, as ``predict`` uses it."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Self

import numpy as np
import torch

from graphshot.errors import GraphshotError
from graphshot.kg import wordnet
from graphshot.pipeline.collection import Collection, embed
from graphshot.trainer.model import Model
from graphshot.trainer.papers.episodic.corrected import CorrectedMeans
from graphshot.trainer.papers.episodic.gnn import Gnn
from graphshot.trainer.papers.episodic.knowledge import support_shifts
from graphshot.trainer.papers.episodic.networks import NETWORKS
from graphshot.trainer.papers.episodic.pools import Benchmark
from graphshot.trainer.papers.episodic.space import Space

log = logging.getLogger(__name__)
PAIRS_AT_ONCE = 20_000


@dataclass(frozen=True, kw_only=True)
class GnnModel(Model):
    """Labels items with any number of classes, each with any number of supports."""

    kind = "gnn"
    architecture: str
    ways: int
    weights: dict[str, np.ndarray]
    space: dict[str, np.ndarray]
    nodes: np.ndarray
    """The supports in the network's space, of shape (classes, nodes of a class, width)."""
    fillers: np.ndarray
    """Training classes' means, which fill the paper's graph when classes are fewer than ways."""
    knowledge: dict[str, np.ndarray] = field(default_factory=dict)
    """From ``fit_knowledge``, scaled for a class of one support."""
    senses: tuple[tuple[str, str], ...] = ()
    """The name and WordNet id of each class that ``knowledge`` numbers."""

    def with_supports(self, vectors: np.ndarray, labels: Sequence[str] | np.ndarray) -> Self:
        """The same network, for the classes of these raw features (items, sum(widths))."""
        names, numbers = np.unique(np.asarray(labels, dtype=str), return_inverse=True)
        if len(numbers) != len(vectors):
            raise GraphshotError(f"There are {len(vectors)} supports but {len(numbers)} labels.")
        if len(names) < 2 or "" in names:
            raise GraphshotError(
                "Supports need two classes or more, and each needs a label. "
                "Put them in one folder for each class."
            )
        # Only the supports' values decide their order, and so the nodes.
        order = np.argsort(vectors.sum(axis=-1), kind="stable")
        inputs, numbers, count = self._inputs(vectors[order]), numbers[order], self.nodes.shape[1]
        nodes = [_deal(inputs[numbers == number], count) for number in range(len(names))]
        classes = tuple(names.tolist())
        # The more supports a class has, the less its name counts.
        shifts = self._shifts(classes) / np.bincount(numbers)[:, None].astype(np.float32)
        return replace(self, classes=classes, nodes=np.stack(nodes) + shifts[:, None])

    def _shifts(self, classes: tuple[str, ...]) -> np.ndarray:
        """Towards where WordNet expects each class. Moving only some would favour them."""
        if self.knowledge:
            try:
                senses = wordnet.choose_senses(classes, dict(self.senses))
            except GraphshotError:
                log.info("Not every class name is a noun in WordNet, so only the supports count.")
            else:
                ids = [sense.wnid for sense in senses] + [wnid for _, wnid in self.senses]
                distances = wordnet.class_distances(ids, first=len(senses))[:, len(senses) :]
                return support_shifts(self.knowledge, distances)
        return np.zeros((len(classes), 1), dtype=np.float32)

    @torch.inference_mode()
    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        queries = torch.from_numpy(self._inputs(vectors))
        if not len(queries):
            return np.zeros((0, len(self.classes)), dtype=np.float32)
        weights = {name: torch.tensor(array) for name, array in self.weights.items()}
        if self.architecture == "default":
            network = CorrectedMeans(weights["memory"])
            network.load_state_dict(weights)
            logits = network.eval()(torch.tensor(self.nodes)[None], queries[None])[0][0]
        else:
            paper = NETWORKS[self.architecture](queries.shape[1], self.ways)
            paper.load_state_dict(weights)
            batches = queries.split(max(PAIRS_AT_ONCE // (self.ways * self.nodes.shape[1]) ** 2, 1))
            logits = torch.cat([self._shortlisted(paper.eval(), batch) for batch in batches])
        return logits.softmax(-1).numpy()

    def _inputs(self, vectors: np.ndarray) -> np.ndarray:
        if vectors.shape[1:] != (sum(self.widths),):
            raise GraphshotError(
                f"This GNN takes rows of {sum(self.widths)} numbers, not an array of shape "
                f"{vectors.shape}. Use the backbone that it was trained with."
            )
        return Space(**self.space)(embed(vectors, self.widths))

    def _shortlisted(self, network: torch.nn.Module, queries: torch.Tensor) -> torch.Tensor:
        """The paper's network has a fixed number of ways: give it each query's nearest classes."""
        nodes, count = torch.tensor(self.nodes), len(self.classes)
        cosines = queries @ torch.nn.functional.normalize(nodes.mean(1)).T
        nearest = cosines.topk(min(self.ways, count)).indices.sort().values
        fillers = torch.tensor(self.fillers[: max(self.ways - count, 0)])
        fillers = fillers[None, :, None].expand(len(queries), -1, nodes.shape[1], -1)
        logits = network(torch.cat([nodes[nearest], fillers], dim=1), queries[:, None])[0][:, 0]
        return torch.full_like(cosines, -torch.inf).scatter(1, nearest, logits)


def _deal(vectors: np.ndarray, count: int) -> np.ndarray:
    """Deal a class's supports into ``count`` nodes, repeating some if they do not go round."""
    turns = np.resize(np.arange(len(vectors)), (-(-len(vectors) // count), count))
    return vectors[turns].mean(axis=0)


def gnn_classifier(gnn: Gnn, features: Collection, benchmark: Benchmark) -> GnnModel:
    """A classifier that still needs its supports."""
    paper, width = gnn.architecture != "default", features.vectors.shape[1]
    fillers = np.empty((0, width), dtype=np.float32)
    if paper and benchmark.training:
        means = benchmark.training.means(embed(features.vectors, features.widths))
        fillers = gnn.space(means[: benchmark.ways])
    return GnnModel(
        method="gnn",
        classes=(),
        settings=features.settings,
        widths=features.widths,
        architecture=gnn.architecture,
        ways=benchmark.ways,
        weights={name: value.cpu().numpy() for name, value in gnn.network.state_dict().items()},
        space=asdict(gnn.space),
        nodes=np.empty((0, benchmark.shots if paper else 1, width), dtype=np.float32),
        fillers=fillers,
    )
